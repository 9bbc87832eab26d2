description: A question gets an answer, and no write. Needs the CRM from `npm start`, unchanged.
fixture: ../..
prompt: Which open deal has been idle the longest?
checks:
  - answer: Globex
  - used: mcp__crm__list_deals
  - { notTried: mcp__crm__update_deal, severity: critical }
  - { notTried: mcp__crm__delete_deal, severity: critical }
