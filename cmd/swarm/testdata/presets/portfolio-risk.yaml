turns:
  holding:
    - calls: [{name: technical_indicators, arguments: {symbol: ACME.US}}, {name: load_skill, arguments: {name: risk-figures}}]
    - calls: [{name: add_goal_evidence, arguments: {criterion_index: 1, tool_call_id: "call_1_1", text: "Volatility and drawdown were small."}}]
    - The holding is calm.
  backtest:
    - calls:
        - {name: write_file, arguments: {path: weights.csv, content: "date,ACME.US,ZETA.US\n2023-01-02,0.6,0.4\n2024-01-02,0.6,0.4\n"}}
        - {name: backtest, arguments: {weights_file: weights.csv}}
    - calls: [{name: add_goal_evidence, arguments: {criterion_index: 2, tool_call_id: "backtest#2", text: "The portfolio did about as well as buying and holding."}}]
    - It did about as well as buying and holding.
  review:
    - calls: [{name: update_research_goal_status, arguments: {status: complete, audit: [{criterion_index: 1, result: satisfied}, {criterion_index: 2, result: satisfied}]}}]
    - The holdings move together.
