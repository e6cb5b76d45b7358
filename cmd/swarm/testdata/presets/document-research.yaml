turns:
  survey:
    - calls: [{name: read_file, arguments: {path: ../inputs/work}}]
    - '{"paths": ["../inputs/work/lease.txt"]}'
  read:
    - calls: [{name: read_document, arguments: {file_path: ../inputs/work/lease.txt}}]
    - calls: [{name: add_goal_evidence, arguments: {criterion_index: 1, tool_call_id: "read.1#1", text: "The rent is 1,450 a month."}}]
    - '{"findings": [{"point": "It gives the rent.", "quote": "The rent is 1,450 a month."}], "not_read": ""}'
  answer:
    - calls: [{name: update_research_goal_status, arguments: {status: complete, audit: [{criterion_index: 1, result: satisfied}]}}]
    - The rent is 1,450 a month (lease.txt).
