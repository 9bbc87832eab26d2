description: Write a post on a new topic, check it, and show it
inputs:
  topic: {}
steps:
  - id: slugs
    run: [node, scripts/topic.js, '${{ inputs.topic }}']
  - id: write
    agent: |
      Write a short post on "${{ inputs.topic }}" to posts/SLUG.mdx, in the form of the others.
      Link only to these, as /SLUG:
      ${{ steps.slugs.output }}
    tools: [Read, Glob, Write, Edit]
  - id: page
    check: true
