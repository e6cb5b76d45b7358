turns:
  brief:
    - calls: [{name: technical_indicators, arguments: {symbol: ACME.US}}, {name: get_market_data, arguments: {codes: [ACME.US]}}]
    - calls: [{name: add_goal_evidence, arguments: {criterion_index: 1, tool_call_id: "brief#1", text: "The close was 150.00 on 2024-06-28."}}]
    - The close was 150.00 on 2024-06-28.
  bull:
    - calls: [{name: load_skill, arguments: {name: debate}}]
    - The trend is up.
  bear: '{"argument": "A trend is no cause.", "exhausted": true}'
  risk:
    - calls: [{name: technical_indicators, arguments: {symbol: ACME.US}}, {name: load_skill, arguments: {name: risk-figures}}]
    - calls: [{name: add_goal_evidence, arguments: {criterion_index: 2, tool_call_id: "risk#1", text: "Volatility and drawdown were both small."}}]
    - Neither side has more than prices.
  verdict:
    - calls: [{name: update_research_goal_status, arguments: {status: complete, audit: [{criterion_index: 1, result: satisfied}, {criterion_index: 2, result: satisfied}]}}]
    - '{"view": "neutral", "confidence": "low", "thesis": "At 150.00 the trend is all we know.", "risks": ["Earnings."], "would_change_our_mind": "Earnings."}'
