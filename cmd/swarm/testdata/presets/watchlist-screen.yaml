turns:
  screen.1:
    - calls: [{name: technical_indicators, arguments: {symbol: ACME.US}}]
    - '{"symbol": "ACME.US", "close": "150.00", "outcome": "pass", "data_as_of": "2024-06-28", "reason": "The close of 150.00 is above both averages."}'
  screen.2:
    - calls: [{name: technical_indicators, arguments: {symbol: ZETA.US}}]
    - '{"symbol": "ZETA.US", "close": "150.00", "outcome": "pass", "data_as_of": "2024-06-28", "reason": "It is above both averages."}'
  shortlist: Both passed.
