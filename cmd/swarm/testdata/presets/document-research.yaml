turns:
  survey:
    - calls: [{name: read_file, arguments: {path: ../inputs/work}}]
    - '{"paths": ["../inputs/work/lease.txt"]}'
  read:
    - calls: [{name: read_document, arguments: {file_path: ../inputs/work/lease.txt}}]
    - '{"findings": [{"point": "It gives the rent.", "quote": "The rent is 1,450 a month."}], "not_read": ""}'
  answer: The rent is 1,450 a month (lease.txt).
