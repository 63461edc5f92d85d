# A multiway split, with a branch for a missing value, ordered levels and a date.
treetrace: 1
name: Shipping service
target: {name: service}
features:
  weight: {min: 0, unit: kg}
  priority: {levels: [low, normal, urgent], ordered: true}
tree:
  branches:
    - when: weight <= 0.5
      id: letter
      predict: letter post
    - when: 0.5 < weight <= 20
      id: parcel
      branches:
        - when: priority < urgent
          id: standard
          predict: standard parcel
        - when: priority = urgent
          id: express
          predict: express parcel
    - when: weight > 20
      id: heavy
      branches:
        - when: booked < 2026-07-01
          id: pallet
          predict: pallet
          note: The pallet service closed at the end of June 2026.
        - when: booked >= 2026-07-01
          id: freight
          predict: freight
    - when: weight is missing
      id: unweighed
      predict: weigh at the depot
