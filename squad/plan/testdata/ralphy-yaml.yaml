tasks:
  - title: Create the module
    completed: true
  - title: Add the seed table
    parallel_group: 2
  - title: List offers
    description: "Order: newest first, café included"
    parallel_group: 1
  - title: Add the grower table
    completed: false
    parallel_group: 2
  - title: Link the pages
