version: v2
plugins:
  - local: [go, tool, protoc-gen-go]
    out: api
    opt: paths=source_relative
  - local: [go, tool, protoc-gen-connect-go]
    out: api
    opt: paths=source_relative
  - local: [go, tool, protoc-gen-openapiv2]
    out: api
    strategy: all
    opt:
      - grpc_api_configuration=api/routes.yaml
      - openapi_configuration=api/openapi.yaml
      - allow_merge=true
      - merge_file_name=decom
