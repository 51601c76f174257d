# A model knows an MCP server's tools as SERVER__TOOL.
assistant:
  - {tool: files__read_text_file, args: {path: meeting.md}}
  - tool: files__write_file
    args:
      path: todo.md
      content: |
        - [ ] Order sturdier boxes for teapots
        - [ ] Write to everyone whose teapot broke
  - {text: I found two action items in meeting.md and asked to write them to todo.md.}
