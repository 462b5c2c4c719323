nodes:
  facts:
    type: agent
    agent: searcher
    prompt: "{{ input }}"
  draft:
    type: agent
    agent: role-player
    prompt: |
      Message: {{ input }}
      Facts: {{ facts }}
      {% if check is defined %}Advice: {{ check.advice }}{% endif %}
  check:
    type: agent
    agent: checker
    json: true
    prompt: |
      Message: {{ input }}
      Facts: {{ facts }}
      Reply: {{ draft }}
  drafts:
    type: command
    command: [expr, "{{ drafts | default(0) }}", +, 1]
  topics:
    type: agent
    agent: suggester
    json: true
    prompt: |
      Message: {{ input }}
      Reply: {{ draft }}

edges:
  - { from: facts, to: draft }
  - { from: draft, to: check }
  - { from: check, to: topics, when: check.passed }
  - { from: check, to: drafts }
  - { from: drafts, to: draft, when: drafts < 3 }
  - { from: drafts, to: topics }

result: |
  {{ draft }}

  You could say:
  {% for topic in topics %}
  - {{ topic }}
  {%- endfor %}
