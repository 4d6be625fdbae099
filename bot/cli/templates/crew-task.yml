# This form must not apply crew:ready: anyone who can open an issue can use it.
name: Task for crew
description: Describe a change for a coding agent. A maintainer starts it with the crew:ready label.
body:
  - type: textarea
    id: goal
    attributes:
      label: Goal
      description: What should change, and why?
    validations:
      required: true
  - type: textarea
    id: scope
    attributes:
      label: Scope
      description: The files, folders or patterns that the agent may change, one a line.
  - type: textarea
    id: expected
    attributes:
      label: Expected
      description: What is true once the work is done?
  - type: input
    id: depends
    attributes:
      label: Depends on
      description: Issues that must be done first.
      placeholder: "#12, #15"
