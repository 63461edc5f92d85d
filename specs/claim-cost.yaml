# A regression tree with units and node counts. The figures are invented.
treetrace: 1
name: Claim cost
target: {name: claim_cost, unit: dollars}
features:
  tenure: {min: 0, unit: years}
  prior_claims: {type: integer, min: 0, label: the number of prior claims}
  vehicle_age: {min: 0, unit: years, label: the vehicle's age}
tree:
  n: 1000
  predict: 6340
  branches:
    - when: tenure < 4
      n: 400
      predict: 7600
      branches:
        - when: prior_claims < 2
          n: 300
          predict: 6200
        - when: prior_claims >= 2
          n: 100
          predict: 11800
    - when: tenure >= 4
      n: 600
      predict: 5500
      branches:
        - when: vehicle_age < 6
          n: 360
          predict: 4300
        - when: vehicle_age >= 6
          n: 240
          predict: 7300
