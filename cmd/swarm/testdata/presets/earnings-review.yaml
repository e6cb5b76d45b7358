turns:
  income:
    - calls: [{name: get_financial_statements, arguments: {code: ACME, statement: income, period: quarterly}}, {name: load_skill, arguments: {name: statements}}, {name: calculate, arguments: {expression: 64000000 / 512000000 * 100}}]
    - calls: [{name: add_goal_evidence, arguments: {criterion_index: 1, tool_call_id: "income#1", text: "Revenue was 512 million."}}]
    - Revenue was 512 million, with a net margin of 12.5%.
  cash:
    - calls: [{name: get_financial_statements, arguments: {code: ACME, statement: cashflow, period: quarterly}}]
    - calls: [{name: add_goal_evidence, arguments: {criterion_index: 2, tool_call_id: "cash#1", text: "Operating cash flow was 71 million."}}]
    - Operating cash flow was 71 million.
  balance:
    - calls: [{name: get_financial_statements, arguments: {code: ACME, statement: balance, period: quarterly}}, {name: get_sec_filings, arguments: {ticker: ACME}}]
    - calls: [{name: add_goal_evidence, arguments: {criterion_index: 3, tool_call_id: "balance#1", text: "Cash was 230 million."}}]
    - Cash was 230 million, in the 10-Q filed on 2024-05-01.
  review:
    - calls: [{name: update_research_goal_status, arguments: {status: complete, audit: [{criterion_index: 1, result: satisfied}, {criterion_index: 2, result: satisfied}, {criterion_index: 3, result: satisfied}]}}]
    - Revenue was 512 million and operating cash flow 71 million.
