# Fixed text could not answer your question, so the scripted model passes and the graph quotes the documents.
respond:
  - {text: PASS}
