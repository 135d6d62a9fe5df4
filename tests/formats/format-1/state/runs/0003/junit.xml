<?xml version='1.0' encoding='utf-8'?>
<testsuites name="noworse" tests="10" failures="5" errors="0" skipped="0">
  <testsuite tests="2" failures="1" errors="0" skipped="0" name="openai">
    <testcase classname="openai" name="label: overall">
      <failure message="thin: too few cases to tell; cases 2, before 100.0%, after 50.0%, change -50.0, 99% interval -93.8 … +65.3, broke 1, fixed 0.">thin: too few cases to tell; cases 2, before 100.0%, after 50.0%, change -50.0, 99% interval -93.8 … +65.3, broke 1, fixed 0.</failure>
    </testcase>
    <testcase classname="openai" name="no missing answers" />
  </testsuite>
  <testsuite tests="2" failures="1" errors="0" skipped="0" name="openai-responses">
    <testcase classname="openai-responses" name="label: overall">
      <failure message="thin: too few cases to tell; cases 2, before 100.0%, after 50.0%, change -50.0, 99% interval -93.8 … +65.3, broke 1, fixed 0.">thin: too few cases to tell; cases 2, before 100.0%, after 50.0%, change -50.0, 99% interval -93.8 … +65.3, broke 1, fixed 0.</failure>
    </testcase>
    <testcase classname="openai-responses" name="no missing answers" />
  </testsuite>
  <testsuite tests="2" failures="1" errors="0" skipped="0" name="anthropic">
    <testcase classname="anthropic" name="label: overall">
      <failure message="thin: too few cases to tell; cases 2, before 100.0%, after 50.0%, change -50.0, 99% interval -93.8 … +65.3, broke 1, fixed 0.">thin: too few cases to tell; cases 2, before 100.0%, after 50.0%, change -50.0, 99% interval -93.8 … +65.3, broke 1, fixed 0.</failure>
    </testcase>
    <testcase classname="anthropic" name="no missing answers" />
  </testsuite>
  <testsuite tests="2" failures="1" errors="0" skipped="0" name="systemone">
    <testcase classname="systemone" name="label: overall">
      <failure message="thin: too few cases to tell; cases 2, before 100.0%, after 50.0%, change -50.0, 99% interval -93.8 … +65.3, broke 1, fixed 0.">thin: too few cases to tell; cases 2, before 100.0%, after 50.0%, change -50.0, 99% interval -93.8 … +65.3, broke 1, fixed 0.</failure>
    </testcase>
    <testcase classname="systemone" name="no missing answers" />
  </testsuite>
  <testsuite tests="2" failures="1" errors="0" skipped="0" name="own">
    <testcase classname="own" name="label: overall">
      <failure message="thin: too few cases to tell; cases 2, before 100.0%, after 100.0%, change 0.0, 99% interval -76.8 … +76.8, broke 0, fixed 0.">thin: too few cases to tell; cases 2, before 100.0%, after 100.0%, change 0.0, 99% interval -76.8 … +76.8, broke 0, fixed 0.</failure>
    </testcase>
    <testcase classname="own" name="no missing answers" />
  </testsuite>
</testsuites>
