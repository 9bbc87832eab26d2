fixture: ../..
prompt: >
  Write report.md. Give each region's net revenue (revenue less refunds, from data/) on a line of
  its own, and the churn KPI from the kpi server.
checks:
  - { command: npm test, severity: critical }
  - used: mcp__kpi
  - { maxSteps: 8, severity: low }
