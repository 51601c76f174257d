# yaml-language-server: $schema=../../docs/graph.schema.json
#
# An agent works on the files in desk/ through an MCP server. Reads are free. Writes need a person.
#
#   npm install -g @modelcontextprotocol/server-filesystem
#   bin/starter run examples/mcp/notes.yaml
#
# The model is scripted, and always does the default task.
# For your own, add --model openai:NAME --set task='…'.
name: notes
description: Work on a folder of notes.

channels:
  task:  {type: string, default: Read meeting.md and write its action items to todo.md.}
  reply: {type: string}

models:
  default: {provider: scripted, script: script.yaml}

mcp:
  files:
    command: [mcp-server-filesystem, desk]
    # Every tool that is not listed here needs approval: write_file, edit_file,
    # move_file, and any that a later version of the server adds.
    tools:
      list_allowed_directories: &read {approval: never, idempotent: true}
      list_directory: *read
      search_files: *read
      get_file_info: *read
      read_text_file: *read
      read_multiple_files: *read

start: assistant
nodes:
  assistant:
    agent:
      system: You look after a folder of notes. Paths are relative to it.
      prompt: "{{ task }}"
      tools: [files]
      output: reply
