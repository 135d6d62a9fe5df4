<?xml version='1.0' encoding='utf-8'?>
<testsuites name="noworse" tests="3" failures="2" errors="0" skipped="0">
  <testsuite tests="3" failures="2" errors="0" skipped="0" name="roaming-agent">
    <testcase classname="roaming-agent" name="correctness: overall">
      <failure message="thin: too few cases to tell; cases 2, before 100.0%, after 50.0%, change -50.0, 95% interval -90.5 … +48.6, broke 1, fixed 0.">thin: too few cases to tell; cases 2, before 100.0%, after 50.0%, change -50.0, 95% interval -90.5 … +48.6, broke 1, fixed 0.</failure>
    </testcase>
    <testcase classname="roaming-agent" name="faithfulness: overall">
      <failure message="thin: too few cases to tell; cases 2, before 100.0%, after 100.0%, change 0.0, 95% interval -65.8 … +65.8, broke 0, fixed 0.">thin: too few cases to tell; cases 2, before 100.0%, after 100.0%, change 0.0, 95% interval -65.8 … +65.8, broke 0, fixed 0.</failure>
    </testcase>
    <testcase classname="roaming-agent" name="no missing answers" />
  </testsuite>
</testsuites>
