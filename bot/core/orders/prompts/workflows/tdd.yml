phases:
  - {name: implement, role: test-first}
