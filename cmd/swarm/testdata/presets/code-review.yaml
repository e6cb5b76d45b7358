turns:
  review.1:
    - calls: [{name: load_skill, arguments: {name: code-review}}, {name: bash, arguments: {command: grep -rn / ../inputs}}]
    - '{"findings": [{"file": "work/mean.sh", "line": 1, "problem": "A count of nought fails."}], "not_read": ""}'
  review: '{"findings": [], "not_read": ""}'
  check:
    - calls: [{name: bash, arguments: {command: "! bash ../inputs/work/mean.sh 4 0"}}]
    - '{"where": "work/mean.sh:1", "confirmed": true, "severity": "medium", "explanation": "I ran it.", "fix": "Check the count."}'
  report: work/mean.sh divides by zero on an empty list.
