name: document-research
description: Reads each PDF or text file in a folder and answers one question from them, with quotations.

variables:
  - {name: question, required: true, description: What to find out}
  - {name: folder, required: true, description: A folder inside the working folder}

inputs: ["{folder}"]
figures: repair
market: {symbols: []}

goal:
  objective: Answer the question from the documents in {folder}
  criteria:
    - What a document says on the question, or that it says nothing, from a call of read_document

agents:
  - id: surveyor
    role: Surveyor of the folder
    tools: [read_file]
    max_iterations: 40
    timeout_seconds: 900

  - id: reader
    role: Reader
    system_prompt: |
      Report only what the documents say, and never fill a gap from memory. Quote word for word.
      A long document comes in pages: read on to its end, asking for several offsets in one turn.
      Record your main finding as evidence for the goal.
    tools: [read_document]
    max_iterations: 40
    timeout_seconds: 900

  - id: writer
    role: Research writer
    system_prompt: |
      Answer from the readers' notes, and name the file behind each statement. Where documents disagree, show both.
      If they do not answer the question, say that first.
    tools: [read_document, calculate]
    max_iterations: 12
    timeout_seconds: 900

tasks:
  - id: survey
    agent_id: surveyor
    prompt_template: |
      List every document under ../inputs, sub-folders included, whatever its name or format. Do not read them.
      Give each path in full, starting with ../inputs/.
    output_schema:
      type: object
      required: [paths]
      additionalProperties: false
      properties:
        paths: {type: array, minItems: 1, items: {type: string, pattern: '^\.\./inputs/.'}}

  - id: read
    agent_id: reader
    depends_on: [survey]
    for_each: tasks.survey.output.paths
    max_failures: 3
    prompt_template: "Read {item} and note what it says on this question, which may be nothing: {question}"
    output_schema:
      type: object
      required: [findings, not_read]
      additionalProperties: false
      properties:
        findings:
          type: array
          items:
            type: object
            required: [point, quote]
            additionalProperties: false
            properties:
              point: {type: string, description: With its page where the file has pages}
              quote: {type: string, pattern: '\S'}
        not_read: {type: string, description: "What part of the file you could not read or did not reach, and why; empty if you read all of it"}

  - id: answer
    agent_id: writer
    depends_on: [read]
    prompt_template: |
      Audit the goal's criterion and complete it if the evidence allows. Then answer in Markdown: {question}
      Give the answer, then the evidence with quotations, then what is still unknown and each file that was not read to its end.
