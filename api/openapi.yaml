# What the OpenAPI description says beyond the contract and its routes.
openapiOptions:
  file:
    - file: decom/v1/service.proto
      option:
        info:
          title: decom
          version: v1
          description: Besides these routes, GET /v1/deletions/{id}:report draws a deletion as HTML or, with ?format=markdown, as Markdown.
        securityDefinitions:
          security:
            bearer:
              type: TYPE_API_KEY
              in: IN_HEADER
              name: Authorization
              description: The word Bearer, a space and a token.
        security:
          - securityRequirement: {bearer: {}}
