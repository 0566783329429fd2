openapi: 3.1.0
info:
  title: magcarp
  version: "1"
  description: Fleets of flying carpets gather coins. One route plays; the others manage teams, worlds and results.
servers:
  # This is relative to the file, so it holds under any path.
  - url: ../..

paths:
  /play/magcarp/player/move:
    post:
      operationId: move
      summary: Send commands and get the world
      description: >-
        A team may send 5 requests in any second, and one batch of commands in each 200 ms tick. The first request
        creates its fleet. No body, or an empty list, only reads. The answer is gzipped if that is accepted.
      security: [{team: []}]
      parameters: [{$ref: "#/components/parameters/Room"}]
      requestBody: {$ref: "#/components/requestBodies/Move"}
      responses:
        "200": {$ref: "#/components/responses/Desert"}
        default: {$ref: "#/components/responses/Refusal"}

  /api/visualizer/move:
    post:
      operationId: watch
      summary: Watch the whole map
      description: >-
        Without a token there is no fleet, and commands get 403. With one, this is `move`. Under limited sight the map
        is delayed or withheld, and a line in `errors` says which. The lists are empty while there is nothing to show.
      security: [{}, {team: []}]
      parameters: [{$ref: "#/components/parameters/Room"}]
      requestBody: {$ref: "#/components/requestBodies/Move"}
      responses:
        "200": {$ref: "#/components/responses/Desert"}
        default: {$ref: "#/components/responses/Refusal"}

  /rounds/magcarp:
    get:
      operationId: rounds
      summary: A contest's rounds, or without one the current run and the nine before it
      responses:
        "200":
          description: Latest first
          content:
            application/json:
              schema:
                type: object
                required: [gameName, now, rounds]
                properties:
                  gameName: {const: magcarp}
                  now: {$ref: "#/components/schemas/Time"}
                  rounds:
                    type: array
                    items:
                      type: object
                      required: [name, startAt, endAt, duration, status, repeat]
                      properties:
                        name: {type: string}
                        startAt: {$ref: "#/components/schemas/Time"}
                        endAt: {$ref: "#/components/schemas/Time"}
                        duration: {type: integer, description: Seconds}
                        status: {enum: [not started, active, ended]}
                        repeat: {type: integer}
        default: {$ref: "#/components/responses/Refusal"}

  /api/teams:
    post:
      operationId: register
      summary: Register a team or, with its token, change it
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              additionalProperties: false
              anyOf: [{required: [name]}, {required: [token]}]
              properties:
                name: {type: string, minLength: 1, maxLength: 48, description: Unique in any letter case}
                format: {$ref: "#/components/schemas/Format"}
                pace: {type: boolean, description: An early move waits for its slot in place of a 429}
                token: {type: string, description: Changes that team}
      responses:
        "200":
          description: The token is shown once, at registration
          content:
            application/json:
              schema:
                type: object
                required: [team_id, name]
                properties:
                  team_id: {type: integer}
                  name: {type: string}
                  token: {type: string}
        default: {$ref: "#/components/responses/Refusal"}
    get:
      operationId: teams
      summary: Every team
      responses:
        "200":
          description: Oldest first
          content:
            application/json:
              schema:
                type: object
                required: [teams]
                properties:
                  teams:
                    type: array
                    items: {type: object, required: [name], properties: {name: {type: string}}}
        default: {$ref: "#/components/responses/Refusal"}

  /api/teams/me:
    get:
      operationId: me
      summary: The token's team
      security: [{team: []}]
      responses:
        "200":
          description: Its name and choices
          content:
            application/json:
              schema:
                type: object
                required: [team_id, name, format, pace, seat, carpets, barred]
                properties:
                  team_id: {type: integer}
                  name: {type: string}
                  format: {$ref: "#/components/schemas/Format"}
                  pace: {type: boolean}
                  seat: {type: [integer, "null"], description: In the arena's run under way}
                  carpets: {type: array, items: {type: string}, description: The ids that it has or will get in that run}
                  barred: {type: [string, "null"], description: Why it may not play in the arena now}
        default: {$ref: "#/components/responses/Refusal"}

  /api/worlds:
    get:
      operationId: worlds
      summary: The worlds, and the run under way
      responses:
        "200":
          description: In the order of the worlds file. A contest shows only its public ones
          content:
            application/json:
              schema:
                type: object
                required: [active, worlds, contest]
                properties:
                  contest: {type: [string, "null"], description: Its name}
                  active:
                    $ref: "#/components/schemas/Run"
                    required: [run_id, room, url, ends_at, seconds_remaining, tick, teams]
                    properties:
                      run_id: {type: integer}
                      room: {type: string, description: The arena's code for Socket.IO}
                      url: {type: string}
                      ends_at: {$ref: "#/components/schemas/Time"}
                      seconds_remaining: {type: integer}
                      tick: {type: integer}
                      teams: {type: integer}
                  worlds:
                    type: array
                    items:
                      type: object
                      required: [id, name, description, world_number, config, active]
                      properties:
                        id: {type: string}
                        name: {type: string}
                        description: {type: string}
                        world_number: {type: integer}
                        config: {type: object, additionalProperties: {type: [number, string, boolean]}}
                        watch_delay: {type: [integer, string, "null"]}
                        active: {type: boolean}
        default: {$ref: "#/components/responses/Refusal"}

  /api/votes:
    get:
      operationId: votes
      summary: The votes for the next world
      security: [{}, {team: []}]
      responses:
        "200":
          description: They are cleared as a run begins
          content:
            application/json:
              schema:
                type: object
                required: [total_votes, worlds, open, your_vote]
                properties:
                  open: {type: boolean, description: Whether votes are taken}
                  your_vote: {type: [string, "null"], description: That of the token's team}
                  total_votes: {type: integer}
                  worlds:
                    type: array
                    items:
                      type: object
                      required: [world_id, name, description, votes]
                      properties:
                        description: {type: string}
                        world_id: {type: string}
                        name: {type: string}
                        votes: {type: integer}
        default: {$ref: "#/components/responses/Refusal"}
    post:
      operationId: vote
      summary: Cast or change the team's one vote
      security: [{team: []}]
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              required: [world_id]
              properties:
                world_id: {type: [string, integer], description: Or its number}
                token: {type: string, description: In place of the header}
      responses:
        "200":
          description: That world's votes, and all votes
          content:
            application/json:
              schema:
                type: object
                required: [world_id, votes, total_votes]
                properties:
                  world_id: {type: string}
                  votes: {type: integer}
                  total_votes: {type: integer}
        default: {$ref: "#/components/responses/Refusal"}

  /api/runs:
    get:
      operationId: runs
      summary: The arena's runs
      parameters:
        - {$ref: "#/components/parameters/World"}
        - {name: limit, in: query, schema: {type: integer, minimum: 1, maximum: 200, default: 50}}
        - {name: offset, in: query, schema: {type: integer, minimum: 0, maximum: 2147483647, default: 0}}
      responses:
        "200":
          description: Latest first
          content:
            application/json:
              schema:
                type: object
                required: [runs, total, limit, offset]
                properties:
                  runs: {type: array, items: {$ref: "#/components/schemas/Run"}}
                  total: {type: integer}
                  limit: {type: integer}
                  offset: {type: integer}
        default: {$ref: "#/components/responses/Refusal"}

  /api/leaderboard:
    get:
      operationId: leaderboard
      summary: The ranking of one run, or of many added up
      parameters:
        - {name: scope, in: query, schema: {enum: [all, world, run, last_10], default: all}}
        - name: run_id
          in: query
          description: For `scope=run`. By default the run under way
          schema: {type: integer, minimum: 0, maximum: 2147483647}
        - {$ref: "#/components/parameters/World"}
        - name: period
          in: query
          description: Counts those of the last 200 runs that ended in this time
          schema: {enum: [all, hour, day], default: all}
        - name: sort
          in: query
          schema: {enum: [gold, gold_collected, carpets_lost, distance_travelled], default: gold}
      responses:
        "200":
          description: Best first
          content:
            application/json:
              schema:
                oneOf: [{$ref: "#/components/schemas/RunBoard"}, {$ref: "#/components/schemas/TotalBoard"}]
        default: {$ref: "#/components/responses/Refusal"}

  /health:
    get:
      operationId: health
      summary: Whether the arena is open
      responses:
        "200":
          description: It is
          content:
            application/json:
              schema:
                type: object
                required: [status, active_arena, runs, teams]
                properties:
                  status: {const: ok}
                  active_arena: {type: string}
                  runs: {type: integer}
                  teams: {type: integer}
        default: {$ref: "#/components/responses/Refusal"}

  /api/magcarp/contest:
    get:
      operationId: contest
      summary: The contest with its rounds and teams. Without a contest, this and the routes below give 404
      responses:
        "200": {$ref: "#/components/responses/Contest"}
        default: {$ref: "#/components/responses/Refusal"}

  /api/magcarp/contest/standings:
    get:
      operationId: standings
      summary: The finished rounds that count, added up
      responses:
        "200": {$ref: "#/components/responses/Standings"}
        default: {$ref: "#/components/responses/Refusal"}

  /api/magcarp/contest/standings.json:
    get:
      operationId: standingsAsJson
      summary: The same as a download
      responses:
        "200": {$ref: "#/components/responses/Standings"}
        default: {$ref: "#/components/responses/Refusal"}

  /api/magcarp/contest/standings.csv:
    get:
      operationId: standingsAsCsv
      summary: The same for a spreadsheet
      responses:
        "200": {$ref: "#/components/responses/Csv"}
        default: {$ref: "#/components/responses/Refusal"}

  /api/operator/magcarp/start:
    post:
      operationId: start
      summary: Start a round now
      security: [{organiser: []}]
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              required: [round]
              properties:
                round: {type: string, description: Its id or its name}
                again: {type: boolean, description: Replaces the result of a round that was played}
      responses:
        "200": {$ref: "#/components/responses/Contest"}
        default: {$ref: "#/components/responses/Refusal"}

  /api/operator/magcarp/stop:
    post:
      operationId: stop
      summary: End the round under way. Its result stands
      security: [{organiser: []}]
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              required: [round]
              properties:
                round: {type: string, description: Its id or its name}
      responses:
        "200": {$ref: "#/components/responses/Contest"}
        default: {$ref: "#/components/responses/Refusal"}

  /api/operator/magcarp/disqualify:
    post:
      operationId: disqualify
      summary: Put a team out of the arena and the standings
      security: [{organiser: []}]
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              required: [team]
              properties:
                team: {type: [integer, string], description: Its id or its name}
                reason: {type: string, maxLength: 200, description: The team is told it}
      responses:
        "200": {$ref: "#/components/responses/Contest"}
        default: {$ref: "#/components/responses/Refusal"}

  /api/operator/magcarp/reinstate:
    post:
      operationId: reinstate
      summary: Take a disqualification back
      security: [{organiser: []}]
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              required: [team]
              properties:
                team: {type: [integer, string], description: Its id or its name}
      responses:
        "200": {$ref: "#/components/responses/Contest"}
        default: {$ref: "#/components/responses/Refusal"}

  /api/operator/magcarp/token:
    post:
      operationId: replaceToken
      summary: Give a team a new token in place of its old one
      security: [{organiser: []}]
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              required: [team]
              properties:
                team: {type: [integer, string], description: Its id or its name}
      responses:
        "200": {$ref: "#/components/responses/Token"}
        default: {$ref: "#/components/responses/Refusal"}

  /api/operator/magcarp/teams:
    post:
      operationId: importTeams
      summary: Import a list of teams
      security: [{organiser: []}]
      parameters: [{$ref: "#/components/parameters/Adopt"}]
      requestBody: {$ref: "#/components/requestBodies/TeamList"}
      responses:
        "200": {$ref: "#/components/responses/Tokens"}
        default: {$ref: "#/components/responses/Refusal"}

  /api/operator/magcarp/teams.csv:
    post:
      operationId: importTeamsAsCsv
      summary: The same, with the tokens as CSV
      security: [{organiser: []}]
      parameters: [{$ref: "#/components/parameters/Adopt"}]
      requestBody: {$ref: "#/components/requestBodies/TeamList"}
      responses:
        "200": {$ref: "#/components/responses/Csv"}
        default: {$ref: "#/components/responses/Refusal"}

components:
  securitySchemes:
    organiser: {type: http, scheme: bearer, description: The operator's token}
    team: {type: apiKey, in: header, name: X-Auth-Token}

  parameters:
    Room: {name: room, in: query, description: The code of a private room, schema: {type: string}}
    World: {name: world, in: query, description: A world's id or number, schema: {type: string}}
    Adopt: {name: adopt, in: query, description: Enters the bots that have listed names, schema: {type: boolean}}

  requestBodies:
    TeamList:
      description: A column `name`, and optionally `format` and `pace`
      required: true
      content: {text/csv: {schema: {type: string}}}
    Move:
      content:
        application/json:
          schema:
            type: object
            properties:
              transports:
                type: array
                maxItems: 100
                items:
                  type: object
                  required: [id]
                  properties:
                    id: {type: string}
                    acceleration: {$ref: "#/components/schemas/Vector"}
                    holdMs: {type: integer, minimum: 1, maximum: 60000, description: The acceleration ends after this long}
                    activateShield: {type: boolean, description: Contest rules only}
                    attack: {$ref: "#/components/schemas/Vector", description: A map point. Contest rules only}

  responses:
    Desert:
      description: The world as of the last tick
      content: {application/json: {schema: {$ref: "#/components/schemas/Desert"}}}
    Contest:
      description: Its rounds are in the order of its file
      content: {application/json: {schema: {$ref: "#/components/schemas/Contest"}}}
    Standings:
      description: Best first. Teams that are level share a rank
      content: {application/json: {schema: {$ref: "#/components/schemas/Standings"}}}
    Token:
      description: The token is shown once
      content: {application/json: {schema: {$ref: "#/components/schemas/Token"}}}
    Tokens:
      description: In the order of the list
      content:
        application/json:
          schema:
            type: object
            required: [teams]
            properties: {teams: {type: array, items: {$ref: "#/components/schemas/Token"}}}
    Csv:
      description: UTF-8 with a byte order mark
      content: {text/csv: {schema: {type: string}}}
    Refusal:
      description: 400, 413 or 503 (errCode 22), 401 (14), 403 (26), 404 (11), or 429 (24)
      content:
        application/json:
          schema:
            type: object
            required: [error, errCode]
            properties:
              error: {type: string}
              errCode: {type: integer}
              code: {type: string, description: A stable name for the cause. The two move routes may leave it out}
              status: {enum: [not started, paused, ended], description: Why a private room takes no move}
              result:
                description: How a private room's match ended, best first, for a team that played in it
                type: array
                items:
                  $ref: "#/components/schemas/Score"
                  required: [rank, team_id, name]
                  properties:
                    rank: {type: integer}
                    team_id: {type: [integer, "null"], description: Null for a built-in bot}
                    name: {type: string}

  schemas:
    Format:
      enum: [spec, contest]
      description: "`contest` has whole positions, vectors rounded to hundredths, no `friction` and no id on enemies"
    Time: {type: string, pattern: '^\d{4}-\d\d-\d\dT\d\d:\d\d:\d\dZ$'}
    Status: {enum: [alive, dead]}
    Vector:
      type: object
      required: [x, y]
      properties: {x: {type: number}, y: {type: number}}

    Desert:
      type: object
      required: [name, points, errors, transports, enemies, wantedList, anomalies, bounties, mapSize, maxSpeed,
        maxAccel, transportRadius, reviveTimeoutSec, attackRange, attackCooldownMs, attackDamage,
        attackExplosionRadius, shieldTimeMs, shieldCooldownMs]
      properties:
        name: {type: string}
        points: {type: integer, description: The team's gold}
        errors: {type: array, items: {type: string}, description: The commands of this request that were not taken}
        transports: {type: array, items: {$ref: "#/components/schemas/Transport"}}
        enemies: {type: array, items: {$ref: "#/components/schemas/Enemy"}}
        wantedList: {type: array, items: {$ref: "#/components/schemas/Enemy"}}
        anomalies: {type: array, items: {$ref: "#/components/schemas/Anomaly"}}
        bounties: {type: array, items: {$ref: "#/components/schemas/Coin"}}
        mapSize: {type: object, required: [x, y], properties: {x: {type: integer}, y: {type: integer}}}
        maxSpeed: {type: number}
        maxAccel: {type: number}
        friction: {type: number, description: In the `spec` format}
        transportRadius: {type: integer}
        reviveTimeoutSec: {type: integer}
        attackRange: {type: number}
        attackCooldownMs: {type: integer}
        attackDamage: {type: integer}
        attackExplosionRadius: {type: number}
        shieldTimeMs: {type: integer}
        shieldCooldownMs: {type: integer}
    Transport:
      type: object
      required: [id, x, y, velocity, selfAcceleration, anomalyAcceleration, health, status, deathCount, shieldLeftMs,
        shieldCooldownMs, attackCooldownMs]
      properties:
        id: {type: string}
        x: {type: number}
        y: {type: number}
        velocity: {$ref: "#/components/schemas/Vector"}
        selfAcceleration: {$ref: "#/components/schemas/Vector"}
        anomalyAcceleration: {$ref: "#/components/schemas/Vector"}
        health: {type: integer}
        status: {$ref: "#/components/schemas/Status"}
        deathCount: {type: integer}
        shieldLeftMs: {type: integer}
        shieldCooldownMs: {type: integer}
        attackCooldownMs: {type: integer}
    Enemy:
      type: object
      required: [x, y, velocity, health, status, killBounty, shieldLeftMs]
      properties:
        id: {type: string, description: In the `spec` format}
        x: {type: number}
        y: {type: number}
        velocity: {$ref: "#/components/schemas/Vector"}
        health: {type: integer}
        status: {$ref: "#/components/schemas/Status"}
        killBounty: {type: integer}
        shieldLeftMs: {type: integer}
    Anomaly:
      type: object
      required: [id, x, y, velocity, radius, effectiveRadius, strength]
      properties:
        id: {type: string}
        x: {type: number}
        y: {type: number}
        velocity: {$ref: "#/components/schemas/Vector"}
        radius: {type: number, description: Of the deadly core}
        effectiveRadius: {type: number, description: Of the field}
        strength: {type: number, description: Positive attracts}
    Coin:
      type: object
      required: [x, y, points, radius]
      properties:
        x: {type: integer}
        y: {type: integer}
        points: {type: integer}
        radius: {type: integer}

    Run:
      type: object
      required: [id, run_number, world_id, world_name, arena_name, round, started_at, ended_at, status]
      properties:
        id: {type: integer}
        run_number: {type: integer}
        world_id: {type: string}
        world_name: {type: string}
        arena_name: {type: string}
        round: {type: [string, "null"], description: The name of the contest's round that it is}
        started_at: {$ref: "#/components/schemas/Time"}
        ended_at: {oneOf: [{$ref: "#/components/schemas/Time"}, {type: "null"}]}
        status: {enum: [running, finished]}
    Contest:
      type: object
      required: [id, name, description, now, phase, registration, format, pace, room, warm_up, rounds, teams]
      properties:
        id: {type: string}
        name: {type: string}
        description: {type: string}
        now: {$ref: "#/components/schemas/Time"}
        phase: {enum: [coming, running, finished]}
        registration: {enum: [open, closed]}
        format: {$ref: "#/components/schemas/Format"}
        pace: {type: boolean}
        room: {type: string, description: The arena's code}
        warm_up: {type: [string, "null"], description: The world between rounds}
        rounds: {type: array, items: {$ref: "#/components/schemas/Round"}}
        teams:
          type: array
          items:
            type: object
            required: [team_id, name, disqualified]
            properties: {team_id: {type: integer}, name: {type: string}, disqualified: {type: boolean}}
    Round:
      type: object
      description: It has no times while it waits for the organiser, and no world or run until it is played
      required: [id, name, counts, seconds, status, starts_at, ends_at, world_id, world_name, run_id]
      properties:
        id: {type: string}
        name: {type: string}
        counts: {type: boolean}
        seconds: {type: integer}
        status: {enum: [not started, active, ended]}
        starts_at: {oneOf: [{$ref: "#/components/schemas/Time"}, {type: "null"}]}
        ends_at: {oneOf: [{$ref: "#/components/schemas/Time"}, {type: "null"}]}
        world_id: {type: [string, "null"]}
        world_name: {type: [string, "null"]}
        run_id: {type: [integer, "null"]}
    Standings:
      type: object
      required: [contest, rounds, teams]
      properties:
        contest: {type: string}
        rounds:
          type: array
          items: {type: object, required: [id, name], properties: {id: {type: string}, name: {type: string}}}
        teams:
          type: array
          items:
            type: object
            required: [rank, team_id, name, gold, carpets_lost, rounds]
            properties:
              rank: {type: integer}
              team_id: {type: integer}
              name: {type: string}
              gold: {type: integer}
              carpets_lost: {type: integer}
              rounds: {type: object, additionalProperties: {type: integer}, description: Gold by the round's id}
    Token:
      type: object
      required: [team_id, name, token]
      properties:
        team_id: {type: integer}
        name: {type: string}
        token: {type: [string, "null"], description: Null for a listed team that was in the contest already}
    Score:
      type: object
      required: [gold, gold_collected, carpets_lost, distance_travelled]
      properties:
        gold: {type: integer}
        gold_collected: {type: integer}
        carpets_lost: {type: integer}
        distance_travelled: {type: integer}
    RunBoard:
      type: object
      required: [scope, run, teams]
      properties:
        scope: {const: run}
        run: {$ref: "#/components/schemas/Run"}
        teams:
          type: array
          items:
            $ref: "#/components/schemas/Score"
            required: [rank, team_id, name]
            properties:
              rank: {type: integer}
              team_id: {type: [integer, "null"], description: Null once its account is deleted}
              name: {type: string}
    TotalBoard:
      type: object
      required: [scope, world_number, teams]
      properties:
        scope: {enum: [all, world, last_10]}
        world_number: {type: [integer, "null"]}
        teams:
          type: array
          items:
            type: object
            required: [rank, team_id, name, attempts, top, total, best_run]
            properties:
              rank: {type: integer}
              team_id: {type: integer}
              name: {type: string}
              attempts: {type: integer}
              top: {$ref: "#/components/schemas/Score", description: The highest of each measure in one run}
              total: {$ref: "#/components/schemas/Score"}
              best_run: {type: integer, description: The run of its top gold}
