phases:
  - {name: implement, role: builder}
