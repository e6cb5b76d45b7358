name: document-research
description: Reads each PDF or text file in a folder and answers one question from them, with quotations.

variables:
  - {name: question, required: true, description: What to find out}
  - {name: folder, required: true, description: A folder inside the working folder}

inputs: ["{folder}"]
figures: repair
market: {symbols: []}

agents:
  - id: reader
    role: Reader
    system_prompt: |
      Report only what the documents say, and never fill a gap from memory. Quote word for word.
      A long document comes in pages: read on to its end.
    tools: [read_file, read_document]
    max_iterations: 40
    timeout_seconds: 900

  - id: writer
    role: Research writer
    system_prompt: |
      Answer from the readers' notes, and name the file behind each statement. Where documents disagree, show both.
      If they do not answer the question, say that first.
    tools: [read_document, calculate]
    max_iterations: 12

tasks:
  - id: survey
    agent_id: reader
    prompt_template: |
      List the documents under ../inputs, sub-folders included, that could bear on this question: {question}
      Do not read them yet. When in doubt, include one. Give each path as read_document takes it.
    output_schema:
      type: object
      required: [paths]
      additionalProperties: false
      properties:
        paths: {type: array, items: {type: string}}

  - id: read
    agent_id: reader
    depends_on: [survey]
    for_each: tasks.survey.output.paths
    max_failures: 3
    prompt_template: "Read {item} and note what it says on this question, which may be nothing: {question}"
    output_schema:
      type: object
      required: [findings]
      additionalProperties: false
      properties:
        findings:
          type: array
          items:
            type: object
            required: [point, quote]
            additionalProperties: false
            properties:
              point: {type: string}
              quote: {type: string}

  - id: answer
    agent_id: writer
    depends_on: [read]
    prompt_template: |
      Answer in Markdown: {question}
      Give the answer, then the evidence with quotations, then what is still unknown and any file that could not be read.
