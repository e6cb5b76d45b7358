name: investment-committee
description: Bull and bear debate one symbol's price history in rounds, a risk officer reviews them, and the chair gives a verdict in JSON.

variables:
  - {name: target, required: true, description: "One symbol, such as NVDA.US, 700.HK or BTC-USDT"}
  - {name: horizon, default: twelve months, description: The period that the verdict is about}

market: {symbols: ["{target}"], days: 30}

goal:
  objective: Judge the outlook for {target} over {horizon}
  criteria:
    - {text: "Recent price and trend of {target}", max_age_days: 10}
    - {text: "Volatility and drawdown of {target}", max_age_days: 10}

agents:
  - id: analyst
    role: Market analyst
    system_prompt: |
      Establish facts and take no side. Give each figure with its date and unit, as the tool gave it.
      Where a tool has no data, say so and go on without it.
    tools: [get_market_data, technical_indicators, calculate]
    max_iterations: 12
    timeout_seconds: 900

  - id: debater
    role: Committee member
    system_prompt: |
      Load the debate skill before your first argument. Argue from the analyst's brief and from your tools.
      Keep to 250 words a round. Make the calls that you need together, in one turn.
    tools: [get_market_data, technical_indicators, calculate]
    skills: [debate]
    max_iterations: 10
    timeout_seconds: 900

  - id: risk-officer
    role: Risk officer
    system_prompt: Look for how the committee could be wrong and what that would cost. Load the risk-figures skill first.
    tools: [technical_indicators, calculate]
    skills: [risk-figures]
    max_iterations: 10
    timeout_seconds: 900

  - id: chair
    role: Committee chair
    system_prompt: |
      Decide on the evidence, not on who spoke last or loudest. Price history alone says little about value:
      let that show in your confidence. If the goal cannot be met, your view is no_data.
      This is research, not advice to any person.
    tools: [technical_indicators, calculate]
    max_iterations: 10
    timeout_seconds: 900

tasks:
  - id: brief
    agent_id: analyst
    prompt_template: |
      Write a factual brief on {target}: the last close, the trend against its moving averages, momentum,
      and its return over the past year. Record the price and trend as evidence for the goal.

  - id: bull
    agent_id: debater
    depends_on: [brief]
    prompt_template: Argue that {target} will do well over {horizon}. If the bear has spoken, answer the bear's strongest point first.

  - id: bear
    agent_id: debater
    depends_on: [brief, bull]
    prompt_template: |
      Argue that {target} will do badly over {horizon}, and answer the bull's strongest point first.
      Set exhausted to true only if neither side brought a new fact or reason in this round.
    output_schema:
      type: object
      required: [argument, exhausted]
      additionalProperties: false
      properties:
        argument: {type: string}
        exhausted: {type: boolean}

  - id: risk
    agent_id: risk-officer
    depends_on: [brief, bull, bear]
    prompt_template: |
      Review the debate on {target}. Give its volatility, worst drawdown and value at risk, and record them as evidence.
      Name each claim of either side that the data does not support.

  - id: verdict
    agent_id: chair
    depends_on: [brief, bull, bear, risk]
    prompt_template: Audit the goal's criteria and complete it if the evidence allows. Then give the committee's verdict on {target} over {horizon}.
    output_schema:
      type: object
      required: [view, confidence, thesis, risks, would_change_our_mind]
      additionalProperties: false
      properties:
        view: {type: string, enum: [bullish, neutral, bearish, no_data]}
        confidence: {type: string, enum: [low, medium, high]}
        thesis: {type: string, description: "Cites at least one figure of the data, with its decimals"}
        risks: {type: array, items: {type: string}}
        would_change_our_mind: {type: string}
      if: {properties: {view: {const: no_data}}}
      else:
        properties:
          thesis: {pattern: '\d\.\d'}
          risks: {minItems: 1}

loops:
  - {tasks: [bull, bear], max_rounds: 3, until: round > 1 && tasks.bear.output.exhausted}
