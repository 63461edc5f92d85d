# The 1,046 passengers of known age in carData::TitanicSurvival
# (Fox, Weisberg and Price; compiled by Thomas Cason).
treetrace: 1
name: Titanic survival
target: {name: outcome, classes: [died, survived]}
features:
  sex: {levels: [female, male]}
  passengerClass: {levels: [1st, 2nd, 3rd], label: the ticket class}
tree:
  n: 1046
  counts: {died: 619, survived: 427}
  branches:
    - when: sex = male
      n: 658
      counts: {died: 523, survived: 135}
    - when: sex = female
      n: 388
      counts: {died: 96, survived: 292}
      branches:
        - when: passengerClass = 3rd
          n: 152
          counts: {died: 80, survived: 72}
        - when: passengerClass in [1st, 2nd]
          n: 236
          counts: {died: 16, survived: 220}
