description: Write report.md from the CSV files and the churn KPI
steps:
  - id: write
    agent: >
      Write report.md. Give each region's net revenue (revenue less refunds, from data/) on a line
      of its own, and the churn KPI from the kpi server.
    tools: [Read, Write, mcp__kpi]
  - id: figures
    check: true
