phases:
  - name: plan
    role: researcher
    read_only: true
    brief: "Your summary is the plan: the files to change, in order, and the risks. At most 15 lines."
  - name: implement
    role: test-first
    brief: Follow the plan in the notes, and say where you departed from it.
  - name: review
    role: reviewer
    brief: Review the work in the checkout against the task, and put right what you find.
