description: Mark the most idle open deal as lost, after a dry run and an approval
steps:
  - id: find
    agent: Find the open deal that has been idle the longest.
    tools: [mcp__crm__list_deals]
    readOnly: true
    output:
      type: object
      properties: { id: { type: integer } }
      required: [id]
  - id: rehearse
    agent: Preview moving deal ${{ steps.find.output.id }} to "lost", and say what would change.
    tools: [mcp__crm__preview_update]
    readOnly: true
  - id: plan
    approve: 'Mark deal ${{ steps.find.output.id }} as lost? ${{ steps.rehearse.output }}'
  - id: write
    agent: Move deal ${{ steps.find.output.id }} to "lost".
    tools: [mcp__crm__update_deal]
  # The CRM, not the agent, says whether it was done.
  - id: confirmed
    run: [node, scripts/expect-stage.js, '${{ steps.find.output.id }}', lost]
