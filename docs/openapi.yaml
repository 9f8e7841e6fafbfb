openapi: 3.1.0
info:
  title: importgate
  version: "1"
  description: |
    Scans a script's imports, then refuses it or runs it once in a fresh sandbox.

    Later releases may add routes, and fields to any answer. A request with an unknown field is
    refused. Every answer with a 4xx or 5xx status, but `/healthz`'s and a missing file's, is a
    Result with `ran: false`. An answer about code that may have run always has status 200, so that
    no proxy takes it for a reason to retry.
  license: {name: Apache-2.0, identifier: Apache-2.0}
security:
  - token: []
  - {}
paths:
  /healthz:
    get:
      operationId: health
      summary: Whether the daemon can take runs. It needs no token.
      security: [{}]
      responses:
        "200":
          description: It can.
          content: {application/json: {schema: {$ref: "#/components/schemas/Health"}}}
        "503":
          description: It cannot.
          content: {application/json: {schema: {$ref: "#/components/schemas/Health"}}}
        4XX: {$ref: "#/components/responses/Refused"}
  /metrics:
    get:
      operationId: metrics
      summary: Counters, gauges and histograms, in Prometheus's text format.
      responses:
        "200":
          description: The metrics.
          content: {text/plain: {schema: {type: string}}}
        4XX: {$ref: "#/components/responses/Refused"}
        "503": {$ref: "#/components/responses/Refused"}
  /v1/describe:
    get:
      operationId: describe
      summary: What this caller can run here, and under which terms.
      responses:
        "200":
          description: The description.
          content: {application/json: {schema: {$ref: "#/components/schemas/Description"}}}
        4XX: {$ref: "#/components/responses/Refused"}
        "503": {$ref: "#/components/responses/Refused"}
  /v1/check:
    post:
      operationId: check
      summary: Scans a request as a run would, and runs nothing.
      parameters:
        - $ref: "#/components/parameters/Nonce"
        - $ref: "#/components/parameters/Traceparent"
      requestBody: {$ref: "#/components/requestBodies/Run"}
      responses:
        "200":
          description: It was scanned, whatever the verdict.
          content: {application/json: {schema: {$ref: "#/components/schemas/Check"}}}
        4XX: {$ref: "#/components/responses/Refused"}
        "503": {$ref: "#/components/responses/Refused"}
  /v1/runs:
    post:
      operationId: run
      summary: Scans a request, then runs it once. Closing the connection cancels the run.
      parameters:
        - $ref: "#/components/parameters/Nonce"
        - $ref: "#/components/parameters/Traceparent"
      requestBody: {$ref: "#/components/requestBodies/Run"}
      responses:
        "200":
          description: It was not refused. `ran` and `status` say what came of it.
          content:
            application/json: {schema: {$ref: "#/components/schemas/Result"}}
            application/x-ndjson: {schema: {$ref: "#/components/schemas/Event"}}
        4XX: {$ref: "#/components/responses/Refused"}
        "503": {$ref: "#/components/responses/Refused"}
  /v1/batches:
    post:
      operationId: runBatch
      summary: Scans a request, then runs it once for each input. See reference/http.md.
      parameters:
        - $ref: "#/components/parameters/Nonce"
        - $ref: "#/components/parameters/Traceparent"
      requestBody:
        required: true
        content: {application/json: {schema: {$ref: "#/components/schemas/BatchRequest"}}}
      responses:
        "200":
          description: It was not refused as a whole.
          content: {application/json: {schema: {$ref: "#/components/schemas/BatchAnswer"}}}
        4XX: {$ref: "#/components/responses/Refused"}
        "503": {$ref: "#/components/responses/Refused"}
  /run_code:
    post:
      operationId: runCode
      summary: Runs a request in SandboxFusion's form. It needs `serve --sandbox-fusion`.
      security: [{token: []}, {tokenAsPassword: []}, {}]
      parameters:
        - $ref: "#/components/parameters/Nonce"
        - $ref: "#/components/parameters/Traceparent"
      requestBody:
        required: true
        content: {application/json: {schema: {$ref: "#/components/schemas/RunCodeRequest"}}}
      responses:
        "200":
          description: It ran, or the script or its language was refused.
          content: {application/json: {schema: {$ref: "#/components/schemas/RunCodeAnswer"}}}
        4XX: {$ref: "#/components/responses/Refused"}
        "503": {$ref: "#/components/responses/Refused"}
        "504": {$ref: "#/components/responses/Refused"}
  /v1/calls/{id}:
    post:
      operationId: answerCall
      summary: Answers a `call` event. Only the first answer counts. See reference/http.md.
      parameters:
        - {name: id, in: path, required: true, schema: {$ref: "#/components/schemas/CallId"}}
      requestBody:
        required: true
        content: {application/json: {schema: {$ref: "#/components/schemas/CallAnswer"}}}
      responses:
        "200":
          description: The script gets it. That script's record has its digest.
          content:
            application/json: {schema: {$ref: "#/components/schemas/CallTaken"}}
        4XX: {$ref: "#/components/responses/Refused"}
        "503": {$ref: "#/components/responses/Refused"}
  /v1/sessions:
    parameters:
      - $ref: "#/components/parameters/Nonce"
      - $ref: "#/components/parameters/Traceparent"
    get:
      operationId: listSessions
      summary: The caller's open sessions.
      responses:
        "200":
          description: The sessions, in no order.
          content: {application/json: {schema: {$ref: "#/components/schemas/SessionList"}}}
        4XX: {$ref: "#/components/responses/Refused"}
        "503": {$ref: "#/components/responses/Refused"}
    post:
      operationId: openSession
      summary: Starts a sandbox whose Python variables and workspace persist.
      requestBody:
        required: true
        content: {application/json: {schema: {$ref: "#/components/schemas/SessionRequest"}}}
      responses:
        "201":
          description: It is open.
          content: {application/json: {schema: {$ref: "#/components/schemas/SessionAnswer"}}}
        4XX: {$ref: "#/components/responses/Refused"}
        "503": {$ref: "#/components/responses/Refused"}
  /v1/sessions/{id}:
    parameters:
      - $ref: "#/components/parameters/SessionId"
      - $ref: "#/components/parameters/Nonce"
      - $ref: "#/components/parameters/Traceparent"
    get:
      operationId: describeSession
      summary: What a client needs to attach to it.
      responses:
        "200":
          description: It is open.
          content: {application/json: {schema: {$ref: "#/components/schemas/SessionAnswer"}}}
        4XX: {$ref: "#/components/responses/Refused"}
        "503": {$ref: "#/components/responses/Refused"}
    delete:
      operationId: closeSession
      summary: Destroys it, and stops what runs in it. Twice is fine.
      responses:
        "200":
          description: The caller now has no session with this id.
          content: {application/json: {schema: {$ref: "#/components/schemas/Done"}}}
        4XX: {$ref: "#/components/responses/Refused"}
        "503": {$ref: "#/components/responses/Refused"}
  /v1/sessions/{id}/extend:
    parameters:
      - $ref: "#/components/parameters/SessionId"
      - $ref: "#/components/parameters/Nonce"
      - $ref: "#/components/parameters/Traceparent"
    post:
      operationId: extendSession
      summary: Sets how long it lives from now, within the operator's most for its whole life.
      requestBody:
        required: true
        content: {application/json: {schema: {$ref: "#/components/schemas/ExtendRequest"}}}
      responses:
        "200":
          description: It has a new `expires_at`.
          content: {application/json: {schema: {$ref: "#/components/schemas/SessionAnswer"}}}
        4XX: {$ref: "#/components/responses/Refused"}
        "503": {$ref: "#/components/responses/Refused"}
  /v1/sessions/{id}/cells:
    parameters:
      - $ref: "#/components/parameters/SessionId"
      - $ref: "#/components/parameters/Nonce"
      - $ref: "#/components/parameters/Traceparent"
    post:
      operationId: runCell
      summary: Scans Python, then runs it. Closing the connection stops the cell.
      requestBody:
        required: true
        content: {application/json: {schema: {$ref: "#/components/schemas/CellRequest"}}}
      responses:
        "200":
          description: It was not refused. `ran` and `status` say what came of it.
          content:
            application/json: {schema: {$ref: "#/components/schemas/Result"}}
            application/x-ndjson: {schema: {$ref: "#/components/schemas/Event"}}
        4XX: {$ref: "#/components/responses/Refused"}
        "503": {$ref: "#/components/responses/Refused"}
  /v1/sessions/{id}/commands:
    parameters:
      - $ref: "#/components/parameters/SessionId"
      - $ref: "#/components/parameters/Nonce"
      - $ref: "#/components/parameters/Traceparent"
    post:
      operationId: runCommand
      summary: Runs a shell command unscanned, if the policy has `shell = true`.
      requestBody:
        required: true
        content: {application/json: {schema: {$ref: "#/components/schemas/CommandRequest"}}}
      responses:
        "200":
          description: It was not refused. `ran` and `status` say what came of it.
          content:
            application/json: {schema: {$ref: "#/components/schemas/Result"}}
            application/x-ndjson: {schema: {$ref: "#/components/schemas/Event"}}
        4XX: {$ref: "#/components/responses/Refused"}
        "503": {$ref: "#/components/responses/Refused"}
  /v1/sessions/{id}/write:
    parameters:
      - $ref: "#/components/parameters/SessionId"
      - $ref: "#/components/parameters/Nonce"
      - $ref: "#/components/parameters/Traceparent"
    post:
      operationId: writeFiles
      summary: Makes or replaces files, all or none.
      requestBody:
        required: true
        content: {application/json: {schema: {$ref: "#/components/schemas/WriteRequest"}}}
      responses:
        "200":
          description: It was done.
          content: {application/json: {schema: {$ref: "#/components/schemas/Done"}}}
        4XX: {$ref: "#/components/responses/Refused"}
        "503": {$ref: "#/components/responses/Refused"}
  /v1/sessions/{id}/read:
    parameters:
      - $ref: "#/components/parameters/SessionId"
      - $ref: "#/components/parameters/Nonce"
      - $ref: "#/components/parameters/Traceparent"
    post:
      operationId: readFile
      summary: Gives a regular file. Links are not followed.
      requestBody:
        required: true
        content: {application/json: {schema: {$ref: "#/components/schemas/PathRequest"}}}
      responses:
        "200":
          description: The file, or why there is none.
          content: {application/json: {schema: {$ref: "#/components/schemas/FileAnswer"}}}
        4XX: {$ref: "#/components/responses/Refused"}
        "503": {$ref: "#/components/responses/Refused"}
  /v1/sessions/{id}/list:
    parameters:
      - $ref: "#/components/parameters/SessionId"
      - $ref: "#/components/parameters/Nonce"
      - $ref: "#/components/parameters/Traceparent"
    post:
      operationId: listFiles
      summary: Lists all that lies below a folder, the nearest first.
      requestBody:
        required: true
        content: {application/json: {schema: {$ref: "#/components/schemas/PathRequest"}}}
      responses:
        "200":
          description: The entries, or why there are none.
          content: {application/json: {schema: {$ref: "#/components/schemas/Listing"}}}
        4XX: {$ref: "#/components/responses/Refused"}
        "503": {$ref: "#/components/responses/Refused"}
  /v1/sessions/{id}/files/{path}:
    parameters:
      - $ref: "#/components/parameters/SessionId"
      - $ref: "#/components/parameters/Nonce"
      - $ref: "#/components/parameters/Traceparent"
      - name: path
        in: path
        required: true
        description: Relative to the workspace, percent-encoded. Its slashes may stay as they are.
        schema: {type: string}
    put:
      operationId: uploadFile
      summary: Streams a file of up to 1 GiB in. It takes its place only once it is whole.
      parameters: [{name: executable, in: query, schema: {type: boolean, default: false}}]
      requestBody:
        required: true
        content: {application/octet-stream: {}}
      responses:
        "200":
          description: It was written. The record's `http.body_sha256` is the file's digest.
          content: {application/json: {schema: {$ref: "#/components/schemas/Transfer"}}}
        4XX: {$ref: "#/components/responses/Refused"}
        "503": {$ref: "#/components/responses/Refused"}
    get:
      operationId: downloadFile
      summary: Streams a regular file of up to 1 GiB out. Links are not followed.
      responses:
        "200":
          description: The file. A body that is shorter than its Content-Length was cut.
          headers:
            Importgate-Answer:
              content: {application/json: {schema: {$ref: "#/components/schemas/Transfer"}}}
          content: {application/octet-stream: {}}
        "404":
          description: Why there is no file to send.
          content: {application/json: {schema: {$ref: "#/components/schemas/FileAnswer"}}}
        4XX: {$ref: "#/components/responses/Refused"}
        "503": {$ref: "#/components/responses/Refused"}
components:
  securitySchemes:
    token:
      type: http
      scheme: bearer
      description: Needed whenever the daemon has a token file.
    tokenAsPassword:
      type: http
      scheme: basic
      description: The token is the password, with any user name.
  parameters:
    SessionId:
      name: id
      in: path
      required: true
      schema: {$ref: "#/components/schemas/SessionId"}
    Traceparent:
      name: traceparent
      in: header
      description: W3C Trace Context's. A valid value goes into the log and the record.
      schema: {type: string}
    Nonce:
      name: Importgate-Nonce
      in: header
      description: Goes into the record, so that an old answer cannot pass for this one.
      schema: {type: string, pattern: "^[A-Za-z0-9_-]{1,64}$"}
  requestBodies:
    Run:
      required: true
      content: {application/json: {schema: {$ref: "#/components/schemas/Request"}}}
  responses:
    Refused:
      description: |
        Nothing ran.

        | Status | `refusal.reason` | Cause |
        |---|---|---|
        | 400 | request | Malformed HTTP or JSON, a wrong field or path, a limit above the operator's |
        | 401 | permission | No token, or an unknown one |
        | 403 | permission | A Host or Origin that a web page would send to a tokenless daemon |
        | 403 | permission | The token may only read `/metrics` |
        | 404, 405 | request | No such route, or not with this method |
        | 408 | request | The request came too slowly |
        | 410 | request | The session has ended, or never was this caller's. `session_ended` is true |
        | 410 | request | The call has been answered, or its script has ended |
        | 413, 431 | request | The body or the headers are too large |
        | 415 | request | The body is not `application/json` |
        | 421 | request | Another daemon made the call |
        | 422 | policy, invalid | The scan refused it, or the policy allows no shell |
        | 422 | isolation, unsupported | No tier meets the floor; no such language here |
        | 429 | capacity | The token's concurrency is used up |
        | 503 | capacity | The daemon is full or draining, or keeps what is left for other tokens |
        | 503 | environment | The host, the token file or the audit log is at fault |
        | 504 | capacity | As 503, on `/run_code`, whose clients try again only after this status |
      headers:
        Retry-After:
          description: In seconds, with every `capacity` refusal.
          schema: {type: integer}
      content:
        application/json: {schema: {$ref: "#/components/schemas/Result"}}
        application/x-ndjson: {schema: {$ref: "#/components/schemas/Event"}}
  schemas:
    Isolation: {enum: [container, kernel, vm], description: Weakest first.}
    Language: {enum: [python, javascript]}
    Digest: {type: string, pattern: "^[0-9a-f]{64}$"}
    Count: {type: integer, minimum: 0}
    Request:
      type: object
      additionalProperties: false
      required: [code]
      description: A null stands for a field that is left out.
      properties:
        code: {type: string}
        language: {enum: [python, javascript, typescript, null], default: python}
        stdin: {$ref: "#/components/schemas/Stdin"}
        stdin_base64: {$ref: "#/components/schemas/StdinBase64"}
        env: {$ref: "#/components/schemas/Variables"}
        cpu_seconds: {$ref: "#/components/schemas/Seconds"}
        args: {$ref: "#/components/schemas/Arguments"}
        functions: {$ref: "#/components/schemas/Functions"}
        files: {$ref: "#/components/schemas/Files"}
        artifact_paths: {$ref: "#/components/schemas/ArtifactPaths"}
        timeout_seconds: {$ref: "#/components/schemas/Seconds"}
        memory_bytes: {$ref: "#/components/schemas/MemoryBytes"}
        disk_bytes: {$ref: "#/components/schemas/DiskBytes"}
        minimum_isolation: {$ref: "#/components/schemas/Floor"}
        policy: {$ref: "#/components/schemas/RequestPolicy"}
    BatchRequest:
      type: object
      additionalProperties: false
      required: [code]
      description: One of `stdins` and `stdins_base64` is needed. The limits are for each input.
      properties:
        code: {type: string}
        language: {enum: [python, javascript, typescript, null], default: python}
        stdins:
          type: [array, "null"]
          minItems: 1
          maxItems: 1000
          items: {type: string}
          description: Each standard input, as UTF-8. With the files, at most 64 MiB.
        stdins_base64:
          type: [array, "null"]
          minItems: 1
          maxItems: 1000
          items: {type: string, contentEncoding: base64}
        env: {$ref: "#/components/schemas/Variables"}
        cpu_seconds: {$ref: "#/components/schemas/Seconds"}
        args: {$ref: "#/components/schemas/Arguments"}
        files: {$ref: "#/components/schemas/Files"}
        artifact_paths: {$ref: "#/components/schemas/ArtifactPaths"}
        timeout_seconds: {$ref: "#/components/schemas/Seconds"}
        memory_bytes: {$ref: "#/components/schemas/MemoryBytes"}
        disk_bytes: {$ref: "#/components/schemas/DiskBytes"}
        minimum_isolation: {$ref: "#/components/schemas/Floor"}
        policy: {$ref: "#/components/schemas/RequestPolicy"}
    RunCodeRequest:
      type: object
      additionalProperties: false
      required: [code, language]
      properties:
        code: {type: string}
        language: {type: string, description: "`python`, `nodejs` or `typescript`."}
        stdin: {$ref: "#/components/schemas/Stdin"}
        files:
          type: [object, "null"]
          additionalProperties: {type: [string, "null"], contentEncoding: base64}
        fetch_files: {$ref: "#/components/schemas/ArtifactPaths"}
        run_timeout: {$ref: "#/components/schemas/Seconds", description: By default 10.}
        compile_timeout: {description: "Has no effect, since no language here is compiled."}
        memory_limit_MB: {type: [integer, "null"], description: "-1 or 0 for the daemon's own."}
    RunCodeAnswer:
      type: object
      required:
        [status, message, compile_result, run_result, executor_pod_name, files, ran, record]
      properties:
        status: {enum: [Success, Failed, SandboxError]}
        message:
          type: string
          description: A refusal or a fault, or what was cut or not fetched. Otherwise empty.
        compile_result: {type: "null"}
        run_result:
          type: [object, "null"]
          description: Null for a `SandboxError`.
          required: [status, execution_time, cpu_time, return_code, stdout, stderr]
          properties:
            status: {enum: [Finished, TimeLimitExceeded]}
            execution_time: {type: number, description: In seconds.}
            cpu_time: {type: number, description: In seconds.}
            return_code:
              type: [integer, "null"]
              description: Minus the signal for a script that was killed, and 1 for a refused one.
            stdout: {type: string}
            stderr: {type: string}
        executor_pod_name: {type: "null"}
        files: {type: object, additionalProperties: {type: string, contentEncoding: base64}}
        ran: {enum: [true, false, unknown]}
        record:
          $ref: "#/components/schemas/Record"
          description: Its `result_sha256` covers the two times as the answer spells them.
    Files:
      type: [array, "null"]
      maxItems: 4096
      items:
        type: object
        additionalProperties: false
        required: [path]
        properties:
          path: {type: string, description: "Relative to the workspace, or from `/workspace/`."}
          kind: {enum: [file, folder, null], default: file, description: For an empty folder.}
          content_base64:
            type: string
            contentEncoding: base64
            description: Needed for a file.
          executable: {type: [boolean, "null"], default: false}
    Stdin:
      type: [string, "null"]
      description: Standard input, as UTF-8. With the files, at most 64 MiB.
    StdinBase64:
      type: [string, "null"]
      contentEncoding: base64
      description: Any bytes, in place of `stdin`.
    Arguments: {type: [array, "null"], items: {type: string}}
    Functions:
      type: [array, "null"]
      maxItems: 1024
      items: {type: string, pattern: "^(?!__)[A-Za-z_][A-Za-z0-9_]{0,127}$"}
      description: |
        The names of the host functions. To run with any, send `Accept: application/x-ndjson`. Once
        there is an event, the answer's header `Importgate-Calls` has each call's id up to its `-`.
    SessionId:
      type: string
      pattern: "^[0-9a-f]{32}([0-9a-f]{24})?$"
      description: Only a replica that advertises an IPv6 address makes the longer kind.
    CallId: {type: string, pattern: "^[0-9a-f]{40}([0-9a-f]{24})?-[0-9]{1,9}$"}
    CallAnswer:
      description: At most 16 MiB.
      oneOf:
        - type: object
          additionalProperties: false
          required: [value]
          properties: {value: {description: Plain data.}}
        - type: object
          additionalProperties: false
          required: [error]
          properties:
            error:
              type: object
              required: [type, message]
              properties: {type: {type: string}, message: {type: string}}
    CallTaken: {type: object, required: [version], properties: {version: {const: 1}}}
    Variables:
      type: [object, "null"]
      additionalProperties: {type: string}
      description: For scanned code, those that could load other code are refused. See reference/run.md.
    DiskBytes: {type: [integer, "null"], minimum: 1048576, description: For each writable folder.}
    ArtifactPaths: {type: [array, "null"], maxItems: 256, items: {type: string}}
    Seconds:
      type: [number, "null"]
      exclusiveMinimum: 0
      description: Rounded to the nearest millisecond, and at least one.
    MemoryBytes: {type: [integer, "null"], minimum: 33554432}
    Floor:
      enum: [container, kernel, vm, null]
      description: Can raise the operator's floor, never lower it.
    RequestPolicy:
      type: [object, string, "null"]
      description: |
        A policy that must pass as well as the operator's: its keys as an object, TOML or JSON
        text, or, in a string with no `=`, `{` or line feed, a built-in's name. It may extend
        built-ins only, and hold 64 KiB and 16 `re:` patterns.
    SessionRequest:
      type: object
      additionalProperties: false
      properties:
        lifetime_seconds: {$ref: "#/components/schemas/Seconds", description: By default 900.}
        idle_seconds: {$ref: "#/components/schemas/Seconds", description: By default 300.}
        memory_bytes: {$ref: "#/components/schemas/MemoryBytes"}
        disk_bytes: {$ref: "#/components/schemas/DiskBytes"}
        minimum_isolation: {$ref: "#/components/schemas/Floor"}
        policy: {$ref: "#/components/schemas/RequestPolicy"}
    CellRequest:
      type: object
      additionalProperties: false
      required: [code]
      description: Standard input, arguments and variables last for this cell.
      properties:
        code: {type: string}
        stdin: {$ref: "#/components/schemas/Stdin"}
        stdin_base64: {$ref: "#/components/schemas/StdinBase64"}
        env: {$ref: "#/components/schemas/Variables"}
        cpu_seconds: {$ref: "#/components/schemas/Seconds"}
        args: {$ref: "#/components/schemas/Arguments"}
        functions: {$ref: "#/components/schemas/Functions"}
        files:
          $ref: "#/components/schemas/Files"
          description: Written first, unless the cell is refused.
        artifact_paths: {$ref: "#/components/schemas/ArtifactPaths"}
        timeout_seconds: {$ref: "#/components/schemas/Seconds"}
    CommandRequest:
      type: object
      additionalProperties: false
      required: [command]
      properties:
        command: {type: string, description: "For `sh -c`, in the workspace. At most 120 KiB."}
        cwd: {type: [string, "null"], description: A folder within the workspace.}
        stdin: {$ref: "#/components/schemas/Stdin"}
        stdin_base64: {$ref: "#/components/schemas/StdinBase64"}
        env: {$ref: "#/components/schemas/Variables"}
        cpu_seconds: {$ref: "#/components/schemas/Seconds"}
        artifact_paths: {$ref: "#/components/schemas/ArtifactPaths"}
        timeout_seconds: {$ref: "#/components/schemas/Seconds"}
    WriteRequest:
      type: object
      additionalProperties: false
      properties: {files: {$ref: "#/components/schemas/Files"}}
    PathRequest:
      type: object
      additionalProperties: false
      required: [path]
      properties: {path: {type: string, description: The workspace itself is `.`}}
    ExtendRequest:
      type: object
      additionalProperties: false
      required: [lifetime_seconds]
      properties: {lifetime_seconds: {$ref: "#/components/schemas/Seconds"}}
    SessionList:
      type: object
      required: [version, sessions, record]
      properties:
        version: {const: 1}
        sessions:
          type: array
          items: {$ref: "#/components/schemas/SessionAnswer/properties/session"}
        only_this_replica:
          const: true
          description: The daemon has `--advertise`, and other replicas may have more sessions.
        record: {$ref: "#/components/schemas/Record"}
    Transfer:
      type: object
      required: [version, file, record]
      properties:
        version: {const: 1}
        file:
          type: object
          required: [size_bytes, executable]
          properties:
            path: {type: string, description: Only of an upload.}
            size_bytes: {$ref: "#/components/schemas/Count"}
            executable: {type: boolean}
        missing: {type: "null"}
        record: {$ref: "#/components/schemas/Record"}
    Event:
      description: |
        One line of the answer to `Accept: application/x-ndjson`. The last is the result, and an
        answer without it was cut. Pass over an event that you do not know.
      oneOf:
        - type: object
          required: [event, text]
          properties: {event: {enum: [stdout, stderr]}, text: {type: string}}
        - type: object
          description: The members come in this order, with no white space between them.
          required: [event, id, name, arguments]
          properties:
            event: {const: call}
            id: {$ref: "#/components/schemas/CallId"}
            name: {type: string}
            arguments:
              type: object
              required: [args, kwargs]
              properties: {args: {type: array}, kwargs: {type: object}}
        - type: object
          required: [event, result]
          properties: {event: {const: result}, result: {$ref: "#/components/schemas/Result"}}
    SessionAnswer:
      type: object
      required: [version, session, record]
      properties:
        version: {const: 1}
        session:
          type: object
          required: [id, isolation, shell, expires_at, idle_ms, request_policy_sha256]
          properties:
            id: {type: string, pattern: "^[0-9a-f]{32}([0-9a-f]{24})?$"}
            isolation: {$ref: "#/components/schemas/Isolation"}
            shell: {type: boolean, description: Whether its policies allow commands.}
            expires_at: {type: string, format: date-time}
            idle_ms: {$ref: "#/components/schemas/Count"}
            request_policy_sha256:
              type: [string, "null"]
              description: Of the `policy` that it was opened with, as canonical JSON; null if none.
        record: {$ref: "#/components/schemas/Record"}
    Done:
      type: object
      required: [version, record]
      properties:
        version: {const: 1}
        record: {$ref: "#/components/schemas/Record"}
    FileAnswer:
      type: object
      required: [version, file, missing, record]
      properties:
        version: {const: 1}
        file: {oneOf: [{$ref: "#/components/schemas/Artifact"}, {type: "null"}]}
        missing: {oneOf: [{$ref: "#/components/schemas/Absence"}, {type: "null"}]}
        record: {$ref: "#/components/schemas/Record"}
    Listing:
      type: object
      required: [version, entries, truncated, missing, record]
      properties:
        version: {const: 1}
        entries:
          type: array
          items:
            type: object
            required: [path, kind, size_bytes]
            properties:
              path: {type: string, description: Relative to the workspace.}
              kind: {enum: [file, folder, other]}
              size_bytes: {$ref: "#/components/schemas/Count", description: 0 unless it is a file.}
              executable: {type: boolean}
        truncated: {type: boolean, description: Past 4096 entries or 16 levels.}
        missing:
          oneOf: [{$ref: "#/components/schemas/Absence"}, {type: "null"}]
          description: "`not_regular` if the path is not a folder."
        record: {$ref: "#/components/schemas/Record"}
    Artifact:
      type: object
      required: [path, mime_type, content_base64]
      properties:
        path: {type: string}
        mime_type: {type: string}
        executable: {type: boolean}
        content_base64: {type: string, contentEncoding: base64}
    Absence: {enum: [not_found, not_regular, unreadable, over_limit, bad_name, sandbox_stopped]}
    Health:
      type: object
      required: [status]
      properties:
        status: {enum: [ok, draining, no_sandbox, no_interpreter, audit_log_failing]}
    Limits:
      type: object
      required: [timeout_ms, cpu_ms, memory_bytes, processes, disk_bytes, output_bytes]
      properties:
        timeout_ms: {$ref: "#/components/schemas/Count"}
        cpu_ms: {$ref: "#/components/schemas/Count"}
        memory_bytes: {$ref: "#/components/schemas/Count"}
        processes: {$ref: "#/components/schemas/Count"}
        disk_bytes: {$ref: "#/components/schemas/Count"}
        output_bytes: {$ref: "#/components/schemas/Count"}
    Description:
      type: object
      required:
        [protocol, importgate, languages, policy, limits, maximums, minimum_isolation, tiers]
      properties:
        protocol: {const: 1}
        importgate: {type: string, description: The daemon's release.}
        languages:
          type: array
          description: Those whose interpreter was found.
          items:
            type: object
            required: [name, version, packages]
            properties:
              name: {$ref: "#/components/schemas/Language"}
              version: {type: string}
              packages:
                type: array
                description: Those that are installed. The policy may refuse them.
                items:
                  type: object
                  required: [name, version]
                  properties: {name: {type: string}, version: {type: string}}
        unavailable_languages:
          type: array
          items:
            type: object
            required: [name, reason]
            properties: {name: {$ref: "#/components/schemas/Language"}, reason: {type: string}}
        policy:
          type: object
          description: The one that applies to this caller.
          required: [name, sha256, rules, lists]
          properties:
            name: {type: string}
            sha256: {$ref: "#/components/schemas/Digest"}
            rules:
              type: object
              description: Every layer and setting. `sha256` is the digest of this.
            lists:
              type: object
              description: The entries in force, for telling a model what it may import.
              required: [python, javascript]
              properties:
                python: {$ref: "#/components/schemas/Lists"}
                javascript: {$ref: "#/components/schemas/Lists"}
        limits:
          $ref: "#/components/schemas/Limits"
          description: Those of a request that names none.
        maximums:
          type: object
          required:
            [timeout_ms, memory_bytes, body_bytes, code_bytes, concurrency, wait_ms, sessions,
             session_lifetime_ms]
          properties:
            timeout_ms: {$ref: "#/components/schemas/Count"}
            memory_bytes: {$ref: "#/components/schemas/Count"}
            cpu_ms: {$ref: "#/components/schemas/Count"}
            disk_bytes: {$ref: "#/components/schemas/Count"}
            input_bytes:
              $ref: "#/components/schemas/Count"
              description: Of the files and standard input in one JSON request.
            file_bytes: {$ref: "#/components/schemas/Count", description: Of a file that is streamed.}
            background_cpu_ms:
              $ref: "#/components/schemas/Count"
              description: What a session's jobs may use after each cell or command.
            body_bytes: {$ref: "#/components/schemas/Count"}
            code_bytes:
              $ref: "#/components/schemas/Count"
              description: Of the code and the input files that are source, together.
            concurrency: {$ref: "#/components/schemas/Count"}
            wait_ms:
              $ref: "#/components/schemas/Count"
              description: How long a request may wait for its turn; in a session, twice that.
            sessions: {$ref: "#/components/schemas/Count"}
            session_lifetime_ms: {$ref: "#/components/schemas/Count"}
            calls: {$ref: "#/components/schemas/Count"}
            call_wait_ms: {$ref: "#/components/schemas/Count"}
            call_bytes: {$ref: "#/components/schemas/Count"}
            batch_inputs: {$ref: "#/components/schemas/Count"}
            network_connections: {$ref: "#/components/schemas/Count"}
            network_requests: {$ref: "#/components/schemas/Count"}
            network_bytes: {$ref: "#/components/schemas/Count"}
        network:
          type: array
          description: |
            This caller's granted hosts, then each route as a script calls it, with its methods.
            `policy.rules.network` has the whole table.
          items: {type: string}
        mounts:
          type: array
          description: Those that this caller's scripts can read.
          items:
            type: object
            required: [name, path, entries, truncated, warning]
            properties:
              name: {type: string}
              path: {type: string, description: In the sandbox.}
              entries:
                type: array
                description: Up to 50, the nearest first, and none that is hidden. For a file, itself.
                items:
                  type: object
                  required: [path, kind, size_bytes]
                  properties:
                    path: {type: string}
                    kind: {enum: [file, folder]}
                    size_bytes: {$ref: "#/components/schemas/Count"}
              truncated: {type: boolean}
              warning: {type: [string, "null"], description: Why scripts cannot read all of it.}
        sandbox_fusion: {const: true, description: Only if the daemon answers `/run_code`.}
        minimum_isolation:
          $ref: "#/components/schemas/Isolation"
          description: This caller's floor.
        tiers:
          type: array
          description: Each tier that has a backend, weakest first.
          items:
            type: object
            required: [isolation, backend, proved, reason]
            properties:
              isolation: {$ref: "#/components/schemas/Isolation"}
              backend: {type: string}
              proved:
                type: boolean
                description: Whether the daemon's probe has run there, and found its walls standing.
              reason: {type: [string, "null"], description: "Why not, with the remedy."}
    Lists:
      type: object
      required: [mode, allow, deny]
      properties:
        mode: {enum: [allowlist, denylist, none]}
        allow: {type: array, items: {type: string}}
        deny: {type: array, items: {type: string}}
    Check:
      type: object
      required: [version, report, record]
      properties:
        version: {const: 1}
        report: {$ref: "#/components/schemas/Report"}
        record: {$ref: "#/components/schemas/Record"}
    BatchAnswer:
      oneOf:
        - type: object
          required: [version, report, results, record]
          properties:
            version: {const: 1}
            report: {$ref: "#/components/schemas/Report"}
            results:
              type: array
              description: One for each input, in order. Each has a record, and a null `report`.
              items: {$ref: "#/components/schemas/Result"}
            record: {$ref: "#/components/schemas/Record"}
        - $ref: "#/components/schemas/Result"
          description: The batch was cancelled or lost as a whole.
    Result:
      type: object
      description: See reference/result.md.
      required:
        [version, ran, status, refusal, exit_code, signal, stdout, stderr, stdout_truncated,
         stderr_truncated, artifacts, missing_artifacts, report, record]
      properties:
        version: {const: 1}
        ran: {enum: [true, false, unknown]}
        status: {enum: [completed, failed, timed_out, out_of_memory, cancelled, refused, lost]}
        refusal:
          type: [object, "null"]
          required: [reason, message]
          properties:
            reason:
              enum:
                [policy, invalid, isolation, request, permission, unsupported, environment,
                 capacity]
            message: {type: string}
        exit_code: {type: [integer, "null"]}
        signal: {type: [integer, "null"]}
        stdout: {type: string}
        stderr: {type: string}
        stdout_base64: {type: string, contentEncoding: base64}
        stderr_base64: {type: string, contentEncoding: base64}
        stdout_truncated: {type: boolean}
        stderr_truncated: {type: boolean}
        artifacts:
          type: array
          description: Those asked for, then each image that was shown, as `figure-N.png` or the like.
          items: {$ref: "#/components/schemas/Artifact"}
        missing_artifacts:
          type: array
          items:
            type: object
            required: [path, reason]
            properties:
              path: {type: string}
              reason: {$ref: "#/components/schemas/Absence"}
        displays:
          type: array
          description: |
            Each maps MIME types to content. PNG, JPEG, GIF, WebP and PDF are in base64. JSON is a
            string that holds JSON, since a digest covers no fractions.
          items: {type: object, additionalProperties: {type: string}}
        display_offsets:
          type: array
          description: For each display, how many code points of `stdout` came before it.
          items: {$ref: "#/components/schemas/Count"}
        displays_truncated: {type: boolean}
        changed_files:
          type: array
          items:
            type: object
            required: [path, size_bytes]
            properties: {path: {type: string}, size_bytes: {$ref: "#/components/schemas/Count"}}
        changed_files_truncated: {type: boolean}
        value:
          type: [string, "null"]
          description: |
            The text of a cell's last expression, unless that is None. This and the next three
            come only from a session, and a refusal may leave them out.
        value_truncated: {type: boolean}
        variables_lost:
          type: boolean
          description: The interpreter ended, so that the next cell starts with no variables.
        session_ended: {type: boolean, description: "The sandbox is gone, and its files too."}
        report: {oneOf: [{$ref: "#/components/schemas/Report"}, {type: "null"}]}
        record: {$ref: "#/components/schemas/Record"}
    Verdict: {enum: [allowed, refused, invalid]}
    Report:
      type: object
      description: See reference/check.md. If only the request's policy refuses, the report is that policy's.
      required: [version, verdict, policy, files]
      properties:
        version: {const: 1}
        verdict: {$ref: "#/components/schemas/Verdict"}
        policy: {type: object, required: [name], properties: {name: {type: string}}}
        files:
          type: array
          items:
            type: object
            required: [path, language, verdict, findings, effects]
            properties:
              path: {type: string}
              language: {$ref: "#/components/schemas/Language"}
              verdict: {$ref: "#/components/schemas/Verdict"}
              findings: {type: array, items: {$ref: "#/components/schemas/Finding"}}
              omitted_findings:
                $ref: "#/components/schemas/Count"
                description: Only if some were left out, past the first 1000.
              effects:
                type: array
                items:
                  type: object
                  required: [line, effect]
                  properties: {line: {type: integer}, effect: {type: string}}
    Finding:
      type: object
      required: [line, column, end_line, end_column, kind, name, decision, rule, message]
      properties:
        line: {type: integer}
        column: {type: integer}
        end_line: {type: integer}
        end_column: {type: integer}
        kind:
          enum:
            [import, dynamic-import, computed-import, attribute, exec, introspection, effect, shell,
             syntax]
        name: {type: [string, "null"]}
        decision: {enum: [allowed, refused, skipped]}
        rule: {type: string}
        message: {type: string}
        help: {type: string, description: Only if it is refused.}
    Record:
      type: object
      description: See reference/result.md. A digest is the SHA-256 of a value's canonical form.
      required:
        [version, id, request_sha256, policy_sha256, result_sha256, script_sha256, http, token,
         isolation, backend, runtime, limits, limits_enforced_by, limit_reached, fault, started_at,
         finished_at, times, usage, imports, audit, session, unscanned, status_reported_by,
         pool]
      properties:
        version: {const: 1}
        id: {type: string, pattern: "^[0-9a-f]{32}$"}
        request_sha256: {$ref: "#/components/schemas/Digest", description: The digest of `http`.}
        policy_sha256:
          $ref: "#/components/schemas/Digest"
          description: The digest of the caller's policy; for a stranger, of the daemon's own.
        result_sha256:
          $ref: "#/components/schemas/Digest"
          description: The digest of the answer without its `record`.
        script_sha256:
          oneOf: [{$ref: "#/components/schemas/Digest"}, {type: "null"}]
          description: The SHA-256 of the code in UTF-8, if the request was understood that far.
        http:
          type: object
          description: The request, as the daemon received it.
          required: [method, path, nonce, body_sha256]
          properties:
            method: {type: [string, "null"], description: Null unless HTTP defines it.}
            path: {type: [string, "null"], description: Null unless it is a route's.}
            nonce: {type: [string, "null"]}
            traceparent: {type: string, description: Only if the request had a valid one.}
            body_sha256:
              oneOf: [{$ref: "#/components/schemas/Digest"}, {type: "null"}]
              description: |
                The SHA-256 of the body's bytes, an empty body's too. Null only in a refusal that
                was given before the body was read.
        token: {type: [string, "null"], description: The name of the caller's token.}
        session: {type: [string, "null"], description: "The session's id, if it was found."}
        batch:
          type: object
          description: Only for an input of a batch.
          required: [id, index]
          properties:
            id: {type: string, description: That of the batch's own record.}
            index: {$ref: "#/components/schemas/Count"}
        unscanned: {type: boolean, description: True for a shell command.}
        status_reported_by:
          enum: [supervisor, guest]
          description: Whether a cell raised is its interpreter's word, which the cell can forge.
        isolation: {enum: [container, kernel, vm, null]}
        backend: {type: [string, "null"]}
        runtime:
          type: [object, "null"]
          required: [name, version]
          properties: {name: {type: string}, version: {type: string}}
        limits: {$ref: "#/components/schemas/Limits"}
        pool:
          description: How the sandbox was made ready, or null if it started cold.
          type: [object, "null"]
          required: [kind, preloaded]
          properties:
            kind: {enum: [forked, prestarted, restored]}
            preloaded: {type: array, items: {type: string}}
        mounts: {type: array, items: {type: string}, description: By name.}
        limits_enforced_by: {enum: [cgroup-v2, cgroup-v1, watchdog, null]}
        limit_reached: {enum: [timeout, cpu, memory, null]}
        fault: {type: [string, "null"]}
        started_at: {type: string, format: date-time}
        finished_at: {type: string, format: date-time}
        times:
          type: object
          required: [scan_us, start_up_us, run_us]
          properties:
            scan_us: {$ref: "#/components/schemas/Count"}
            start_up_us: {$ref: "#/components/schemas/Count"}
            run_us: {$ref: "#/components/schemas/Count"}
        usage:
          type: object
          required: [cpu_ms, peak_memory_bytes]
          properties:
            cpu_ms: {$ref: "#/components/schemas/Count"}
            peak_memory_bytes: {$ref: "#/components/schemas/Count"}
        imports:
          type: [object, "null"]
          required: [reported_by, seen, truncated]
          properties:
            reported_by: {const: guest}
            truncated: {type: boolean}
            seen:
              type: array
              items:
                type: object
                required: [name, decision, predicted]
                properties:
                  name: {type: string}
                  decision: {enum: [allowed, refused]}
                  predicted: {type: boolean}
        calls:
          type: array
          description: The calls of host functions that reached the caller, in order.
          items:
            type: object
            required: [name, outcome, arguments_sha256, answer_sha256]
            properties:
              name: {type: string}
              outcome: {enum: [returned, raised, unanswered]}
              arguments_sha256: {$ref: "#/components/schemas/Digest"}
              answer_sha256: {oneOf: [{$ref: "#/components/schemas/Digest"}, {type: "null"}]}
        network:
          type: array
          description: The script's requests to the proxy, by host, port and decision.
          items:
            type: object
            required: [host, port, decision, reason, requests, bytes_sent, bytes_received]
            properties:
              host: {type: [string, "null"], description: Null if the request named no valid host.}
              port: {type: [integer, "null"]}
              decision: {enum: [allowed, refused, failed]}
              reason: {type: [string, "null"]}
              requests: {$ref: "#/components/schemas/Count"}
              bytes_sent: {$ref: "#/components/schemas/Count"}
              bytes_received: {$ref: "#/components/schemas/Count"}
        network_truncated: {type: boolean}
        audit:
          type: [object, "null"]
          description: Where the record stands in the audit log, if it does. See reference/audit.md.
          required: [sequence, sha256]
          properties:
            sequence: {$ref: "#/components/schemas/Count"}
            sha256: {$ref: "#/components/schemas/Digest"}
