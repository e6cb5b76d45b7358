name: portfolio-risk
description: Measures the risk of each holding, backtests the portfolio, and names what could hurt it.

variables:
  - {name: holdings, type: list, required: true, description: "Symbols with weights: AAPL.US=0.6,TLT.US=0.4 or @file"}
  - {name: period, default: the past three years, description: What the figures and the backtest cover}

market: {symbols: []}   # the tools fetch the whole history that they need

goal:
  objective: Measure the risk of the portfolio {holdings}
  risk_tier: personalized_advice_or_position_sizing
  criteria:
    - {text: Volatility and drawdown of the holdings, max_age_days: 10}
    - {text: Backtested return and drawdown of the whole portfolio, max_age_days: 10}

agents:
  - id: analyst
    role: Risk analyst
    system_prompt: |
      Load the risk-figures skill first. Take figures from your tools, pass on their warnings,
      and record your main finding as evidence for the criterion that it serves.
    tools: [technical_indicators, backtest, write_file, calculate]
    skills: [risk-figures]
    max_iterations: 12
    timeout_seconds: 900

  - id: officer
    role: Risk officer
    system_prompt: Say plainly what could hurt this portfolio and how much. Describe risk; do not tell anyone what to trade.
    tools: [calculate]
    max_iterations: 8
    timeout_seconds: 900

tasks:
  - id: holding
    agent_id: analyst
    for_each: vars.holdings
    prompt_template: |
      In under 100 words, give the volatility, worst drawdown and value at risk of the holding {item} (symbol=weight)
      over {period}. Set the tool's lookback to match: a year is 252 bars, or 365 for crypto.

  - id: backtest
    agent_id: analyst
    prompt_template: |
      Write weights.csv for the portfolio {holdings} (symbol=weight), with the same weights on the first day of each quarter
      of {period}, and backtest it. Report the dates covered, and return, volatility, Sharpe ratio, drawdown and turnover.
      The tool's buy_and_hold holds the same symbols in equal parts, not at these weights: call it the equal-weight benchmark.
      If the weights do not add up to 1, say how you read them.

  - id: review
    agent_id: officer
    depends_on: [holding, backtest]
    prompt_template: |
      Audit the goal's criteria and complete it if the evidence allows. Then write the risk check of {holdings} in Markdown:
      a table of the holdings, the backtest, the three largest risks, and what these figures cannot show.
