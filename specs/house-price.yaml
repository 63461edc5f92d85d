# Fallbacks for missing values: a surrogate split, a default direction and a stop. The figures are invented.
treetrace: 1
name: House price
target: {name: price, unit: euros, scale: 1000}
features:
  area: {min: 10, unit: m², missing: [-1]}
  rooms: {type: integer, min: 1}
  district: {levels: [Centre, Harbour, North Hill, Airport]}
tree:
  id: all
  fallback:
    - {when: rooms >= 4, go: large}
    - {go: small}
  branches:
    - when: area < 85
      id: small
      predict: 210
    - when: area >= 85
      id: large
      predict: 395
      undecided: district = Airport
      fallback: [{go: stop}]
      branches:
        - when: district in [Centre, Harbour]
          id: large-central
          predict: 480.5
        - when: district = "North Hill"
          id: large-outer
          predict: 340
