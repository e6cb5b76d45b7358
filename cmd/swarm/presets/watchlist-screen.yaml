name: watchlist-screen
description: Checks each symbol of a list against one rule, in parallel, and writes a shortlist.

variables:
  - {name: tickers, type: list, required: true, description: "Symbols: A.US,B.US or @file with one a line"}
  - name: rule
    description: What a symbol must show, in terms of prices and indicators
    default: The close is above its 50-day and 200-day averages, and the 14-day RSI is below 70.

market: {symbols: []}   # each task fetches only its own symbol
figures: strict         # a close that no tool gave fails its screen

agents:
  - id: screener
    role: Screener
    system_prompt: |
      Apply the rule as written, to the data that your tools give. If the data is missing, out of date or too short
      for the rule, the outcome is no_data: never guess. Make the calls that you need together, in one turn.
      Give figures as your tools gave them, and say above or below, not by how much, unless the rule asks.
    tools: [technical_indicators, get_market_data, calculate]
    max_iterations: 8
    timeout_seconds: 900

  - id: editor
    role: Editor of the shortlist
    system_prompt: Report what the screeners found, change none of their outcomes or figures, and add no figure of your own.

tasks:
  - id: screen
    agent_id: screener
    for_each: vars.tickers
    max_failures: 5
    prompt_template: "Screen {item}. The rule: {rule}"
    output_schema:
      type: object
      required: [symbol, close, outcome, data_as_of, reason]
      additionalProperties: false
      properties:
        symbol: {type: string}
        # As text with decimals, because a bare 5 would not be traced as a figure.
        close: {type: [string, "null"], pattern: '^[\d,]+\.\d{2,}$', description: "The last close from your tool, with at least two decimals; null without data"}
        outcome: {type: string, enum: [pass, fail, no_data]}
        data_as_of: {type: string, description: "Date of the last bar as YYYY-MM-DD, or empty"}
        reason: {type: string, description: One sentence with the figures that decided it}
      if: {properties: {outcome: {enum: [pass, fail]}}}
      then:
        properties:
          close: {type: string, pattern: '[1-9]'}
          data_as_of: {pattern: '^\d{4}-\d\d-\d\d'}

  - id: shortlist
    agent_id: editor
    depends_on: [screen]
    when: >-
      len(vars.tickers) == 0 || any(tasks.screen.output, # != nil && .outcome != "no_data") ||
      fail("no symbol could be screened: " + find(tasks.screen.output, # != nil).reason)
    prompt_template: |
      The rule was: {rule}
      In Markdown, give a table of the symbols that passed, with date and reason. Then name those that did not,
      and apart from them those that had no data or whose check failed.
