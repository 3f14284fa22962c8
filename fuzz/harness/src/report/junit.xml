<?xml version="1.0" encoding="UTF-8"?>
<testsuites name="assay">
  <testsuite name="campaign" tests="{{ findings|length + 1 }}" time="{{ summary.seconds|round(3) }}"
             failures="{{ findings|rejectattr('entry.known')|list|length + (1 if problems else 0) }}"
             skipped="{{ findings|selectattr('entry.known')|list|length }}">
    <testcase classname="campaign" name="verdict">
      {% if problems %}
      <failure message="{{ problems|join('; ') }}">{{ problems|join('\n') }}</failure>
      {% endif %}
    </testcase>
    {% for finding in findings %}
    <testcase classname="campaign" name="{{ finding.entry.id }}: {{ finding.entry.kind }} in {{ finding.entry.culprit }}">
      {% if finding.entry.known %}
      <skipped message="known"/>
      {% else %}
      <failure type="{{ finding.entry.kind }}" message="{{ finding.entry.detail }}">{{ finding.entry.kind }} in {{ finding.entry.culprit }}
{{ finding.entry.detail }}

{{ finding.program }}
{% if finding.input %}
Input:
{{ finding.input }}
{% endif %}
{{ finding.entry.command }}</failure>
      {% endif %}
    </testcase>
    {% endfor %}
  </testsuite>
  {% if steps %}
  <testsuite name="steps" tests="{{ steps|length }}" failures="{{ steps|selectattr('status')|list|length }}">
    {% for step in steps %}
    <testcase classname="steps" name="{{ step.name }}" time="{{ step.seconds }}">
      {% if step.status %}
      <failure message="exit status {{ step.status }}">The step {{ step.name }} ended with status {{ step.status }}.
{{ step.diagnosis }}</failure>
      {% endif %}
    </testcase>
    {% endfor %}
  </testsuite>
  {% endif %}
</testsuites>
