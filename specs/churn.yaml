# A classifier with a probability threshold: a leaf predicts churn at 30% or more. The figures are invented.
treetrace: 1
name: Churn alert
target: {name: outcome, classes: [stay, churn], positive: churn, threshold: 0.30}
features:
  contract: {levels: [monthly, annual, two-year]}
  support_calls: {type: integer, min: 0}
  autopay: {type: boolean}
tree:
  n: 2000
  counts: {stay: 1620, churn: 380}
  branches:
    - when: contract = monthly
      n: 1000
      counts: {stay: 680, churn: 320}
      branches:
        - when: support_calls >= 3
          n: 200
          counts: {stay: 70, churn: 130}
        - when: support_calls <= 2
          n: 800
          counts: {stay: 610, churn: 190}
          branches:
            - when: autopay = yes
              n: 400
              counts: {stay: 330, churn: 70}
            - when: autopay = no
              n: 400
              counts: {stay: 280, churn: 120}
    - when: otherwise
      n: 1000
      counts: {stay: 940, churn: 60}
