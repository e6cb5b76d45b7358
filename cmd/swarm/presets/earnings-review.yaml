name: earnings-review
description: Reviews a US company's latest quarter from its SEC filings. Needs SEC_USER_AGENT ("Name email").

variables:
  - {name: ticker, required: true, description: "A US-listed company, such as AAPL"}

market: {symbols: []}   # the review rests on filings, so no prices are prefetched

goal:
  objective: Assess the latest reported quarter of {ticker}
  criteria:
    - Revenue and profit of the latest quarter, against a year earlier
    - Operating cash flow against net income
    - Cash and debt at the latest balance sheet date

agents:
  - id: accountant
    role: Financial analyst
    system_prompt: |
      Load the statements skill first, and ask for quarterly statements. Name the end date of the period with every figure.
      Do arithmetic with calculate, making the calls together in one turn.
      Record your main finding as evidence for the criterion that it serves. Keep to 300 words.
    tools: [get_financial_statements, get_sec_filings, calculate]
    skills: [statements]
    max_iterations: 15
    timeout_seconds: 900

  - id: editor
    role: Editor of the earnings review
    system_prompt: |
      Write for a reader with two minutes. Use only figures that the analysts sourced, and keep their caveats.
      You have neither guidance nor analysts' estimates, so never say that the company beat or missed.
      If an 8-K was filed after the latest statements, say that newer results may be out.
    tools: [get_financial_statements, calculate]
    max_iterations: 10
    timeout_seconds: 900

tasks:
  - id: income
    agent_id: accountant
    prompt_template: Compare the revenue, margins and earnings of {ticker} in its latest quarter with the same quarter a year earlier.
  - id: cash
    agent_id: accountant
    prompt_template: Over its last four quarters, how well has the operating cash flow of {ticker} backed its net income, and where did the cash go?
  - id: balance
    agent_id: accountant
    prompt_template: |
      How have the cash, debt and equity of {ticker} changed over a year? Also list its latest 10-Q or 10-K,
      and any amendment or 8-K since, with their filing dates.
  - id: review
    agent_id: editor
    depends_on: [income, cash, balance]
    prompt_template: |
      Audit the goal's criteria and complete it if the evidence allows. Then write the review of {ticker} in Markdown:
      a three-sentence summary, a table of the key figures, what improved, what worsened, and what to check next quarter.
