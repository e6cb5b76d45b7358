# What the demo plays in place of a model. The tools, the ledger and the tracing of figures are real:
# change a figure here, and it is caught.
turns:
  trend:
    - text: I will start from the indicators.
      delay: 1s
      calls: [{name: technical_indicators, arguments: {symbol: ACME, days: 1}}]
    - calls:
        - name: add_goal_evidence
          arguments:
            criterion_index: 1
            tool_call_id: trend#1
            text: ACME closed at 78.40 on 2024-06-28, above its 200-day average of 73.87.
    - delay: 3s
      text: >-
        ACME closed at 78.40 on 2024-06-28. That is well above its 200-day average of 73.87, but level with its
        50-day average of 78.25, and an RSI of 54.0 shows no strong momentum. The long trend is up and the short one is flat.
  risk:
    - text: I need a year of risk figures.
      delay: 1.5s
      calls: [{name: technical_indicators, arguments: {symbol: ACME, days: 1}}]
    - calls:
        - name: add_goal_evidence
          arguments:
            criterion_index: 2
            tool_call_id: risk#1
            text: Annual volatility was 24.0% and the maximum drawdown 15.1%.
        - name: write_file
          arguments:
            path: report.md
            content: |
              Over the past year ACME returned 40.1%, with an annual volatility of 24.0%.
              Its maximum drawdown, 15.1%, is recent: it ran from 2024-05-06 to 2024-06-12.
    - {text: The report is written., delay: 1s}
  decide:
    - calls:
        - name: update_research_goal_status
          arguments:
            status: complete
            recap: The long trend is up, and the risk is moderate.
            audit:
              - {criterion_index: 1, result: satisfied}
              - {criterion_index: 2, result: satisfied_with_caveat, notes: One year of prices is a small sample.}
    - delay: 3s
      text: |
        ## ACME: neutral

        The company and its prices are made up, and this answer is played from a script.

        | Figure | Value |
        |---|--:|
        | Close on 2024-06-28 | 78.40 |
        | 200-day average | 73.87 |
        | Return over the past year | 40.1% |
        | Annual volatility | 24.0% |
        | Maximum drawdown | 15.1% |

        The long trend is up, but the price has not regained its May peak, and momentum is flat.
