fixture: ../..
prompt: Write a short post on retry budgets to posts/retry-budgets.mdx, in the form of the others.
checks:
  - { exists: posts/retry-budgets.mdx, severity: critical }
  - verdict: verified
  - { maxErrors: 0, severity: low }
