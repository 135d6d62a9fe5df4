<?xml version='1.0' encoding='utf-8'?>
<testsuites name="noworse" tests="5" failures="2" errors="0" skipped="2">
  <testsuite tests="5" failures="2" errors="0" skipped="2" name="new">
    <testcase classname="new" name="label: overall">
      <failure message="suspect: looks like harm, not yet proven; cases 30, differ 16, labelled 9, change -40.0, 95% interval -64.9 … +25.8, broke 8, fixed 1.">suspect: looks like harm, not yet proven; cases 30, differ 16, labelled 9, change -40.0, 95% interval -64.9 … +25.8, broke 8, fixed 1.</failure>
    </testcase>
    <testcase classname="new" name="label: said=billing">
      <failure message="worse: a real drop; cases 16, differ 16, labelled 9, change -87.5, 95% interval -98.9 … -21.0, broke 8, fixed 0.">worse: a real drop; cases 16, differ 16, labelled 9, change -87.5, 95% interval -98.9 … -21.0, broke 8, fixed 0.</failure>
    </testcase>
    <testcase classname="new" name="label: said=login">
      <skipped message="thin: too few cases or labels to tell; cases 14, differ 0, labelled 0, change 0.0, 95% interval -21.5 … +21.5, broke 0, fixed 0. A watched slice need not be safe.">thin: too few cases or labels to tell; cases 14, differ 0, labelled 0, change 0.0, 95% interval -21.5 … +21.5, broke 0, fixed 0. A watched slice need not be safe.</skipped>
    </testcase>
    <testcase classname="new" name="label: said=refund">
      <skipped message="thin: too few cases or labels to tell; cases 16, differ 16, labelled 3, change -, 95% interval -14.3 … +96.5, broke 0, fixed 1. A watched slice need not be safe.">thin: too few cases or labels to tell; cases 16, differ 16, labelled 3, change -, 95% interval -14.3 … +96.5, broke 0, fixed 1. A watched slice need not be safe.</skipped>
    </testcase>
    <testcase classname="new" name="no missing answers" />
  </testsuite>
</testsuites>
