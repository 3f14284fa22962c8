<?xml version="1.0" encoding="UTF-8"?>
<testsuites name="assay">
  <testsuite name="campaign" tests="2" time="0.603"
             failures="2"
             skipped="0">
    <testcase classname="campaign" name="verdict">
      <failure message="1 new finding"/>
    </testcase>
    <testcase classname="campaign" name="ea5278fe: wrong-output in rule halve">
      <failure type="wrong-output" message="line 1 of the output is &quot;-1\n&quot; instead of &quot;0\n&quot;">&#x2f;&#x2f; assay: target=rv64im
fn main() {
    printlnInt(getInt() &#x2f; 2);
    exit(0);
}

rxfuzz replay report&#x2f;findings&#x2f;ea5278fe&#x2f;reduced.rx --rules wrong.rules</failure>
    </testcase>
  </testsuite>
</testsuites>