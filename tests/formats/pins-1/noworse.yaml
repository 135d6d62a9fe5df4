cases: cases.csv
expect: gold
slices: [team]
allow_thin: true
baseline: {answers: old.csv}
candidates: {new: {answers: new.csv}}
