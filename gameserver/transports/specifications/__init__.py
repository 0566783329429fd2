"""The OpenAPI and AsyncAPI files, made from the types that the server reads and sends."""
