description: Release the site, and roll back if it is not healthy
steps:
  - id: variables
    run: node scripts/release.js variables
  - id: build
    run: node scripts/release.js build
  - id: plan
    run: node scripts/release.js plan
  - id: confirm
    approve: |
      Release this?

      ```diff
      ${{ steps.plan.output }}
      ```
  - id: deploy
    run: [node, scripts/release.js, deploy, '${{ steps.build.output }}']
  - id: health
    run: node scripts/release.js health
    retries: 3
    retryDelaySeconds: 0.5
  - id: rollback
    needs: [deploy, health]
    when: failure
    run: [node, scripts/release.js, rollback, '${{ steps.build.output }}']
