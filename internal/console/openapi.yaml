openapi: 3.0.3
info:
  title: Dentinel
  version: "1"
  description: >-
    The API of a running node. x-roles lists the roles that may use an operation. Replies may gain fields.
    An archive that fails half-way breaks the connection.
servers: [{url: /api/v1}]
security: [{token: []}]

paths:
  /openapi.yaml:
    get:
      operationId: getOpenAPI
      summary: This file
      tags: [node]
      x-roles: [administrator, reporter, viewer]
      responses:
        "200": {description: Done, content: {application/yaml: {schema: {type: string, format: binary}}}}
        default: {$ref: "#/components/responses/Error"}
  /me:
    get:
      operationId: getOwnAccount
      summary: The token's account
      tags: [accounts]
      x-roles: [administrator, reporter, viewer]
      responses:
        "200": {description: Done, content: {application/json: {schema: {$ref: "#/components/schemas/Account"}}}}
        default: {$ref: "#/components/responses/Error"}
  /status:
    get:
      operationId: getStatus
      summary: The node at a glance
      tags: [node]
      x-roles: [administrator, reporter, viewer]
      responses:
        "200": {description: Done, content: {application/json: {schema: {$ref: "#/components/schemas/Status"}}}}
        default: {$ref: "#/components/responses/Error"}
  /delivery:
    put:
      operationId: setPaused
      summary: Pause or resume all delivery
      tags: [node]
      x-roles: [administrator]
      requestBody: {required: true, content: {application/json: {schema: {type: object, required: [paused], properties: {paused: {type: boolean}}}}}}
      responses:
        "204": {description: Done}
        default: {$ref: "#/components/responses/Error"}
  /jobs:
    get:
      operationId: listJobs
      summary: List scans, each as its current job, newest first
      tags: [jobs]
      x-roles: [administrator, reporter, viewer]
      parameters:
        - {name: q, in: query, schema: {type: string}, description: "Words of the patient's name or id, the accession number, date, description or sender; or a whole id or study UID"}
        - {name: state, in: query, schema: {type: array, items: {$ref: "#/components/schemas/State"}}}
        - {name: sender, in: query, schema: {type: string}}
        - {name: unsigned, in: query, schema: {type: boolean}, description: "The worklist: drafts that can be signed, oldest first"}
        - {name: signed, in: query, schema: {type: boolean}}
        - {name: problems, in: query, schema: {type: boolean}, description: Only scans that have one}
        - {name: owed, in: query, schema: {type: boolean}, description: Only scans of which a destination is owed anything}
        - {$ref: "#/components/parameters/offset"}
        - {$ref: "#/components/parameters/limit"}
      responses:
        "200": {description: Done, content: {application/json: {schema: {$ref: "#/components/schemas/JobPage"}}}}
        default: {$ref: "#/components/responses/Error"}
  /jobs/{id}:
    parameters: [{$ref: "#/components/parameters/id"}]
    get:
      operationId: getJob
      summary: A job with all that is known of its scan
      tags: [jobs]
      x-roles: [administrator, reporter, viewer]
      responses:
        "200": {description: Done, content: {application/json: {schema: {$ref: "#/components/schemas/Detail"}}}}
        default: {$ref: "#/components/responses/Error"}
    delete:
      operationId: deleteScan
      summary: Remove a scan and all its results from the node
      tags: [jobs]
      x-roles: [administrator]
      parameters:
        - {name: force, in: query, schema: {type: boolean}, description: "Even if a destination is still owed something"}
      responses:
        "204": {description: Done}
        default: {$ref: "#/components/responses/Error"}
  /jobs/{id}/complete:
    parameters: [{$ref: "#/components/parameters/id"}]
    post:
      operationId: completeScan
      summary: Stop waiting for more instances
      tags: [jobs]
      x-roles: [administrator]
      responses:
        "200": {description: Done, content: {application/json: {schema: {$ref: "#/components/schemas/Job"}}}}
        default: {$ref: "#/components/responses/Error"}
  /jobs/{id}/release:
    parameters: [{$ref: "#/components/parameters/id"}]
    post:
      operationId: releaseScan
      summary: Let a held scan through, under the identity that it came with
      tags: [jobs]
      x-roles: [administrator]
      responses:
        "200": {description: Done, content: {application/json: {schema: {$ref: "#/components/schemas/Job"}}}}
        default: {$ref: "#/components/responses/Error"}
  /jobs/{id}/retry:
    parameters: [{$ref: "#/components/parameters/id"}]
    post:
      operationId: retryScan
      summary: Analyse a failed or refused scan again, and deliver what it owes now
      tags: [jobs]
      x-roles: [administrator, reporter]
      responses:
        "200": {description: Done, content: {application/json: {schema: {$ref: "#/components/schemas/Job"}}}}
        default: {$ref: "#/components/responses/Error"}
  /jobs/{id}/reanalyze:
    parameters: [{$ref: "#/components/parameters/id"}]
    post:
      operationId: reanalyzeScan
      summary: Make a new revision with the current model
      tags: [jobs]
      x-roles: [administrator]
      responses:
        "200": {description: Done, content: {application/json: {schema: {$ref: "#/components/schemas/Job"}}}}
        default: {$ref: "#/components/responses/Error"}
  /jobs/{id}/resend:
    parameters: [{$ref: "#/components/parameters/id"}]
    post:
      operationId: resendResults
      summary: Send the stored results again
      tags: [jobs]
      x-roles: [administrator, reporter]
      requestBody: {content: {application/json: {schema: {type: object, properties: {destination: {type: string, description: Every destination if absent}}}}}}
      responses:
        "200": {description: Done, content: {application/json: {schema: {$ref: "#/components/schemas/Job"}}}}
        default: {$ref: "#/components/responses/Error"}
  /jobs/{id}/retract:
    parameters: [{$ref: "#/components/parameters/id"}]
    post:
      operationId: retractResults
      summary: Withdraw the results, and list the copies to check by hand
      tags: [jobs]
      x-roles: [administrator, reporter]
      requestBody: {content: {application/json: {schema: {type: object, properties: {reason: {type: string}, wrong_patient: {type: boolean}}}}}}
      responses:
        "200": {description: Done, content: {application/json: {schema: {type: array, items: {$ref: "#/components/schemas/Copy"}}}}}
        default: {$ref: "#/components/responses/Error"}
  /jobs/{id}/confirm-identity:
    parameters: [{$ref: "#/components/parameters/id"}]
    post:
      operationId: confirmIdentity
      summary: Confirm that the scan is its patient's, whatever a copy of it says
      tags: [jobs]
      x-roles: [administrator]
      responses:
        "200": {description: Done, content: {application/json: {schema: {$ref: "#/components/schemas/Job"}}}}
        default: {$ref: "#/components/responses/Error"}
  /jobs/{id}/skip-message:
    parameters: [{$ref: "#/components/parameters/id"}]
    post:
      operationId: skipMessage
      summary: Give up on the message that a RIS does not take, so that the study's later ones can go
      tags: [jobs]
      x-roles: [administrator]
      responses:
        "200": {description: Done, content: {application/json: {schema: {$ref: "#/components/schemas/Job"}}}}
        default: {$ref: "#/components/responses/Error"}
  /jobs/{id}/correct-identity:
    parameters: [{$ref: "#/components/parameters/id"}]
    post:
      operationId: correctIdentity
      summary: Reissue the report under another identity, and retract the old one
      description: A field that is left out stays as it is. The reply is the new job, which is in another scan if the patient is another.
      tags: [jobs]
      x-roles: [administrator]
      requestBody: {required: true, content: {application/json: {schema: {$ref: "#/components/schemas/Identity"}}}}
      responses:
        "200": {description: Done, content: {application/json: {schema: {$ref: "#/components/schemas/Job"}}}}
        default: {$ref: "#/components/responses/Error"}
  /jobs/{id}/files/{name}:
    parameters: [{$ref: "#/components/parameters/id"}, {$ref: "#/components/parameters/name"}]
    get:
      operationId: downloadFile
      summary: One of the job's files, or report.pdf, sections.zip, meshes.zip or labels.nii.gz
      tags: [jobs]
      x-roles: [administrator, reporter, viewer]
      responses:
        "200": {description: Done, content: {"*/*": {schema: {type: string, format: binary}}}}
        default: {$ref: "#/components/responses/Error"}
  /jobs/{id}/record:
    parameters: [{$ref: "#/components/parameters/id"}]
    get:
      operationId: getCompletedRecord
      summary: The completed record, which may hold other patients' wording
      tags: [jobs]
      x-roles: [administrator, reporter, viewer]
      responses:
        "200": {description: Done, content: {application/json: {schema: {$ref: "#/components/schemas/Completion"}}}}
        default: {$ref: "#/components/responses/Error"}
  /jobs/{id}/review:
    parameters: [{$ref: "#/components/parameters/id"}]
    get:
      operationId: getDraft
      summary: The report as its review stands
      tags: [review]
      x-roles: [reporter]
      responses:
        "200": {description: Done, content: {application/json: {schema: {$ref: "#/components/schemas/Draft"}}}}
        default: {$ref: "#/components/responses/Error"}
    post:
      operationId: correctDraft
      summary: Make one edit; 409 if the version is no longer the current one
      tags: [review]
      x-roles: [reporter]
      requestBody: {required: true, content: {application/json: {schema: {$ref: "#/components/schemas/Correction"}}}}
      responses:
        "200": {description: Done, content: {application/json: {schema: {$ref: "#/components/schemas/Draft"}}}}
        default: {$ref: "#/components/responses/Error"}
  /jobs/{id}/sign:
    parameters: [{$ref: "#/components/parameters/id"}]
    post:
      operationId: signDraft
      summary: Sign that version, which accepts what is undecided
      tags: [review]
      x-roles: [reporter]
      requestBody: {required: true, content: {application/json: {schema: {type: object, required: [version], properties: {version: {type: integer}}}}}}
      responses:
        "200": {description: Done, content: {application/json: {schema: {$ref: "#/components/schemas/Draft"}}}}
        default: {$ref: "#/components/responses/Error"}
  /acceptance:
    get:
      operationId: getAcceptance
      summary: What became of the model's findings in signed reports
      tags: [review]
      x-roles: [administrator, reporter, viewer]
      responses:
        "200": {description: Done, content: {application/json: {schema: {$ref: "#/components/schemas/Rates"}}}}
        default: {$ref: "#/components/responses/Error"}
  /signed-records:
    get:
      operationId: exportSigned
      summary: All signed records with their scans
      tags: [review]
      x-roles: [administrator]
      responses:
        "200": {description: Done, content: {application/zip: {schema: {type: string, format: binary}}}}
        default: {$ref: "#/components/responses/Error"}
  /fetches:
    get:
      operationId: listFetches
      summary: The fetches that are under way and the last 20, newest first
      tags: [jobs]
      x-roles: [administrator]
      responses:
        "200": {description: Done, content: {application/json: {schema: {type: array, items: {$ref: "#/components/schemas/Fetch"}}}}}
        default: {$ref: "#/components/responses/Error"}
    post:
      operationId: startFetch
      summary: Find CT studies in a destination, and retrieve those that the node lacks; 502 if it cannot be searched
      tags: [jobs]
      x-roles: [administrator]
      requestBody: {required: true, content: {application/json: {schema: {$ref: "#/components/schemas/FetchRequest"}}}}
      responses:
        "200": {description: Done, content: {application/json: {schema: {$ref: "#/components/schemas/Found"}}}}
        default: {$ref: "#/components/responses/Error"}
  /fetches/{id}/cancel:
    parameters: [{name: id, in: path, required: true, schema: {type: integer}}]
    post:
      operationId: cancelFetch
      summary: End a fetch; what has come stays
      tags: [jobs]
      x-roles: [administrator]
      responses:
        "204": {description: Done}
        default: {$ref: "#/components/responses/Error"}
  /modalities:
    get:
      operationId: listModalities
      summary: List the modalities
      tags: [peers]
      x-roles: [administrator]
      responses:
        "200": {description: Done, content: {application/json: {schema: {type: array, items: {$ref: "#/components/schemas/Modality"}}}}}
        default: {$ref: "#/components/responses/Error"}
  /modalities/{name}:
    parameters: [{$ref: "#/components/parameters/name"}]
    put:
      operationId: saveModality
      summary: Add or replace the modality with this AE title
      tags: [peers]
      x-roles: [administrator]
      requestBody: {required: true, content: {application/json: {schema: {$ref: "#/components/schemas/Modality"}}}}
      responses:
        "204": {description: Done}
        default: {$ref: "#/components/responses/Error"}
    delete:
      operationId: removeModality
      summary: Remove a modality
      tags: [peers]
      x-roles: [administrator]
      responses:
        "204": {description: Done}
        default: {$ref: "#/components/responses/Error"}
  /modalities/{name}/echo:
    parameters: [{$ref: "#/components/parameters/name"}]
    post:
      operationId: echoModality
      summary: Call a modality; 502 if it does not answer
      tags: [peers]
      x-roles: [administrator]
      responses:
        "204": {description: Done}
        default: {$ref: "#/components/responses/Error"}
  /destinations:
    get:
      operationId: listDestinations
      summary: List the destinations, without their secrets
      tags: [peers]
      x-roles: [administrator]
      responses:
        "200": {description: Done, content: {application/json: {schema: {type: array, items: {$ref: "#/components/schemas/Destination"}}}}}
        default: {$ref: "#/components/responses/Error"}
  /destinations/{name}:
    parameters: [{$ref: "#/components/parameters/name"}]
    put:
      operationId: saveDestination
      summary: Add or replace a destination
      tags: [peers]
      x-roles: [administrator]
      requestBody: {required: true, content: {application/json: {schema: {$ref: "#/components/schemas/Destination"}}}}
      responses:
        "204": {description: Done}
        default: {$ref: "#/components/responses/Error"}
    delete:
      operationId: removeDestination
      summary: Remove a destination, and keep what it is owed
      tags: [peers]
      x-roles: [administrator]
      responses:
        "204": {description: Done}
        default: {$ref: "#/components/responses/Error"}
  /destinations/{name}/echo:
    parameters: [{$ref: "#/components/parameters/name"}]
    post:
      operationId: echoDestination
      summary: Call a destination; 502 if it does not answer
      tags: [peers]
      x-roles: [administrator]
      responses:
        "204": {description: Done}
        default: {$ref: "#/components/responses/Error"}
  /destinations/{name}/abandon:
    parameters: [{$ref: "#/components/parameters/name"}]
    post:
      operationId: abandonDestination
      summary: Cancel what a removed destination is owed
      tags: [peers]
      x-roles: [administrator]
      responses:
        "204": {description: Done}
        default: {$ref: "#/components/responses/Error"}
  /rejections:
    get:
      operationId: listRejections
      summary: Callers that were turned away lately
      tags: [peers]
      x-roles: [administrator]
      responses:
        "200": {description: Done, content: {application/json: {schema: {type: array, items: {$ref: "#/components/schemas/Rejection"}}}}}
        default: {$ref: "#/components/responses/Error"}
  /rejections/allow:
    post:
      operationId: allowCaller
      summary: Let an AE title store from a host
      tags: [peers]
      x-roles: [administrator]
      requestBody: {required: true, content: {application/json: {schema: {type: object, required: [calling_ae, host], properties: {calling_ae: {type: string}, host: {type: string}}}}}}
      responses:
        "204": {description: Done}
        default: {$ref: "#/components/responses/Error"}
  /accounts:
    get:
      operationId: listAccounts
      summary: List the accounts
      tags: [accounts]
      x-roles: [administrator]
      responses:
        "200": {description: Done, content: {application/json: {schema: {type: array, items: {$ref: "#/components/schemas/Account"}}}}}
        default: {$ref: "#/components/responses/Error"}
    post:
      operationId: addAccount
      summary: Make an account, with a provisional password
      tags: [accounts]
      x-roles: [administrator]
      requestBody: {required: true, content: {application/json: {schema: {$ref: "#/components/schemas/Account"}}}}
      responses:
        "200": {description: Done, content: {application/json: {schema: {$ref: "#/components/schemas/Account"}}}}
        default: {$ref: "#/components/responses/Error"}
  /accounts/{name}:
    parameters: [{$ref: "#/components/parameters/name"}]
    put:
      operationId: updateAccount
      summary: Change full_name, role or disabled; what is left out stays
      tags: [accounts]
      x-roles: [administrator]
      requestBody: {required: true, content: {application/json: {schema: {$ref: "#/components/schemas/Account"}}}}
      responses:
        "200": {description: Done, content: {application/json: {schema: {$ref: "#/components/schemas/Account"}}}}
        default: {$ref: "#/components/responses/Error"}
  /accounts/{name}/reset:
    parameters: [{$ref: "#/components/parameters/name"}]
    post:
      operationId: resetAccount
      summary: Enable an account, end its sessions and tokens, and give it a provisional password
      tags: [accounts]
      x-roles: [administrator]
      responses:
        "200": {description: Done, content: {application/json: {schema: {$ref: "#/components/schemas/Account"}}}}
        default: {$ref: "#/components/responses/Error"}
  /audit:
    get:
      operationId: listAudit
      summary: The audit log, newest first
      tags: [node]
      x-roles: [administrator]
      parameters:
        - &actor {name: actor, in: query, schema: {type: string}, description: "In any letter case"}
        - &action {name: action, in: query, schema: {type: string}, description: "In any letter case"}
        - &q {name: q, in: query, schema: {type: string}, description: "A patient's name or ID, an accession number, a study's UID, or 8 or more characters from the start of a scan's or job's id"}
        - {name: scan, in: query, schema: {type: string}, description: "Stands for q, if that is not given"}
        - &from {name: from, in: query, schema: {type: string, format: date}, description: "The first day"}
        - &to {name: to, in: query, schema: {type: string, format: date}, description: "The last day"}
        - &zone {name: zone, in: query, schema: {type: string}, description: "The time zone, such as Europe/Oslo; the node's if it is not given or not known"}
        - {$ref: "#/components/parameters/offset"}
        - {$ref: "#/components/parameters/limit"}
      responses:
        "200": {description: Done, content: {application/json: {schema: {$ref: "#/components/schemas/AuditPage"}}}}
        default: {$ref: "#/components/responses/Error"}
  /audit.csv:
    get:
      operationId: exportAudit
      summary: The audit log for a spreadsheet, with the patients of the scans that the node still has
      tags: [node]
      x-roles: [administrator]
      parameters: [*actor, *action, *q, *from, *to, *zone]
      responses:
        "200": {description: Done, content: {text/csv: {schema: {type: string}}}}
        default: {$ref: "#/components/responses/Error"}
  /patients/find:
    post:
      operationId: findPatient
      summary: What the node holds of a patient
      tags: [data]
      x-roles: [administrator]
      requestBody: {required: true, content: {application/json: {schema: {$ref: "#/components/schemas/PatientRequest"}}}}
      responses:
        "200": {description: Done, content: {application/json: {schema: {$ref: "#/components/schemas/Receipt"}}}}
        default: {$ref: "#/components/responses/Error"}
  /patients/export:
    post:
      operationId: exportPatient
      summary: All of that, as an archive
      tags: [data]
      x-roles: [administrator]
      requestBody: {required: true, content: {application/json: {schema: {$ref: "#/components/schemas/PatientRequest"}}}}
      responses:
        "200": {description: Done, content: {application/zip: {schema: {type: string, format: binary}}}}
        default: {$ref: "#/components/responses/Error"}
  /patients/erase:
    post:
      operationId: erasePatient
      summary: Erase all of that
      tags: [data]
      x-roles: [administrator]
      requestBody: {required: true, content: {application/json: {schema: {$ref: "#/components/schemas/PatientRequest"}}}}
      responses:
        "200": {description: Done, content: {application/json: {schema: {$ref: "#/components/schemas/Receipt"}}}}
        default: {$ref: "#/components/responses/Error"}
  /backup:
    get:
      operationId: getBackup
      summary: A backup of the data folder
      tags: [data]
      x-roles: [administrator]
      parameters:
        - {name: allow_damaged, in: query, schema: {type: boolean}, description: "Even if a stored file is missing or damaged"}
      responses:
        "200": {description: Done, content: {application/x-tar: {schema: {type: string, format: binary}}}}
        default: {$ref: "#/components/responses/Error"}

components:
  securitySchemes:
    token: {type: http, scheme: bearer}
  parameters:
    id: {name: id, in: path, required: true, schema: {type: string}, description: "A job's id, or a scan's for its current job"}
    name: {name: name, in: path, required: true, schema: {type: string}}
    offset: {name: offset, in: query, schema: {type: integer, minimum: 0}}
    limit: {name: limit, in: query, schema: {type: integer, minimum: 0, default: 50}, description: More than 500 counts as 500}
  responses:
    Error:
      description: Why the request was not carried out
      content:
        application/json:
          schema: {type: object, required: [status, error], properties: {status: {type: integer}, error: {type: string}}}
  schemas:
    State:
      type: string
      enum: [receiving, held, queued, analysing, review, delivering, delivered, analysed, refused, failed, skipped, replaced, retracted]
    Record: {type: object, description: The form of evidence.json}
    Patient:
      type: object
      required: [name, id]
      properties:
        name: {type: string, description: "As DICOM has it: Family^Given"}
        id: {type: string}
        issuer: {type: string}
        birth_date: {type: string, description: "YYYYMMDD"}
        sex: {type: string}
    Identity:
      type: object
      properties:
        name: {type: string, description: "As DICOM has it: Family^Given"}
        id: {type: string}
        issuer: {type: string}
        birth_date: {type: string, description: "YYYYMMDD or YYYY-MM-DD"}
        sex: {type: string}
        accession: {type: string}
    Job:
      description: One revision of a scan's results
      type: object
      required: [id, scan, state, patient, study_uid, series_uid, sender, instances, revision, created]
      properties:
        id: {type: string, description: "Empty while the scan is being received"}
        scan: {type: string, description: "The same for all jobs of one patient's series"}
        state: {$ref: "#/components/schemas/State"}
        reason: {type: string}
        problems: {type: array, items: {type: string, enum: [held, refused, failed, conflict, other_details, stuck, given_up, incomplete]}, description: "The gravest first"}
        next: {type: string, description: "What a person should do about it"}
        patient: {$ref: "#/components/schemas/Patient"}
        study_uid: {type: string}
        series_uid: {type: string}
        study_date: {type: string}
        accession: {type: string}
        description: {type: string}
        sender: {type: string}
        instances: {type: integer}
        possibly_incomplete: {type: boolean}
        revision: {type: integer, description: "0 without results"}
        shadow: {type: boolean}
        signed_by: {type: string}
        original: {type: string, description: "Of a signed report: the job with the model's results"}
        reissues: {type: string, description: "The job whose results these repeat under a corrected identity"}
        successor: {type: string}
        created: {type: string, format: date-time}
        finished: {type: string, format: date-time}
    JobPage:
      type: object
      required: [items, total]
      properties:
        items: {type: array, items: {$ref: "#/components/schemas/Job"}}
        total: {type: integer}
    Detail:
      allOf:
        - {$ref: "#/components/schemas/Job"}
        - type: object
          required: [files, jobs, deliveries, timeline, actions]
          properties:
            files: {type: array, items: {$ref: "#/components/schemas/File"}}
            jobs: {type: array, items: {$ref: "#/components/schemas/Job"}, description: "Of the scan, oldest first"}
            conflict: {$ref: "#/components/schemas/Job"}
            offered: {$ref: "#/components/schemas/Identity"}
            deliveries: {type: array, items: {$ref: "#/components/schemas/Delivery"}}
            copies: {type: array, items: {$ref: "#/components/schemas/Copy"}}
            timeline: {type: array, items: {$ref: "#/components/schemas/Event"}}
            actions: {type: array, items: {type: string, enum: [complete, release, retry, reanalyze, resend, sign, retract, delete, confirm-identity, correct-identity, skip-message]}, description: "What applies now"}
    File:
      type: object
      required: [name, size]
      properties:
        name: {type: string}
        kind: {type: string, description: "Of a DICOM object"}
        size: {type: integer}
    Delivery:
      type: object
      required: [destination, what, state, objects, since]
      properties:
        destination: {type: string}
        job: {type: string}
        what: {type: string}
        state: {type: string, enum: [waiting, owed, excluded, delivered, retrieved, cancelled]}
        objects: {type: integer}
        failures: {type: integer}
        reason: {type: string}
        since: {type: string, format: date-time}
    Copy:
      type: object
      required: [destination, kind, study_uid, series_uid, objects, note]
      properties:
        destination: {type: string}
        kind: {type: string}
        study_uid: {type: string}
        series_uid: {type: string}
        objects: {type: integer}
        note: {type: string, description: "How far its rejection note has come"}
    Event:
      type: object
      required: [time, text]
      properties:
        time: {type: string, format: date-time}
        job: {type: string}
        text: {type: string}
        reason: {type: string}
        trouble: {type: boolean}
    Status:
      type: object
      required: [ae_title, address, started, paused, associations, disk_free, disk_reserve, scans, debts]
      properties:
        ae_title: {type: string}
        address: {type: string}
        hl7_address: {type: string, description: "Where the node listens for ADT messages"}
        started: {type: string, format: date-time}
        problem: {type: string, description: "Why the node is not ready"}
        paused: {type: boolean}
        associations: {type: integer}
        disk_free: {type: integer}
        disk_reserve: {type: integer}
        scans: {type: object, additionalProperties: {type: integer}, description: "By state"}
        doubted: {type: integer, description: "Scans whose identity is in doubt"}
        debts: {type: array, items: {$ref: "#/components/schemas/Debt"}}
        audit_owed: {type: integer, description: "Events that the audit repository is owed"}
    Debt:
      type: object
      required: [destination, objects, oldest]
      properties:
        destination: {type: string}
        objects: {type: integer}
        oldest: {type: string, format: date-time}
        reason: {type: string}
        removed: {type: boolean}
    TLS:
      description: Paths on the node's machine
      type: object
      properties:
        ca: {type: string}
        certificate: {type: string}
        key: {type: string}
        server_name: {type: string}
        fingerprint: {type: string}
    Modality:
      description: The keys of the settings file. A PUT ignores origin and last_contact.
      type: object
      properties:
        ae_title: {type: string}
        host: {type: string}
        address: {type: string}
        tls: {$ref: "#/components/schemas/TLS"}
        shadow: {type: boolean}
        slice_direction: {type: string}
        axes: {type: string}
        character_set: {type: string}
        origin: {type: string, enum: [file, console]}
        last_contact: {type: string, format: date-time}
    Destination:
      description: The keys of the settings file. A PUT without a secret keeps the stored one, for the same url and username.
      type: object
      properties:
        name: {type: string}
        ae_title: {type: string}
        address: {type: string}
        host: {type: string}
        url: {type: string}
        username: {type: string}
        password: {type: string}
        token: {type: string}
        tls: {$ref: "#/components/schemas/TLS"}
        send: {type: array, items: {type: string, enum: [sr, text_sr, seg, pdf, image, sections, source]}}
        modalities: {type: array, items: {type: string}}
        release: {type: string, enum: [auto, after_review]}
        reject_replaced: {type: boolean}
        hl7: {type: string, description: "The host and port of a RIS"}
        application: {type: string}
        facility: {type: string}
        character_set: {type: string, enum: [utf-8, iso-8859-1]}
        origin: {type: string, enum: [file, console]}
        has_secret: {type: boolean}
    FetchRequest:
      description: It needs at least one key to search by, and each that is given must match.
      type: object
      required: [destination]
      properties:
        destination: {type: string}
        from: {type: string, format: date}
        to: {type: string, format: date}
        accession: {type: string}
        patient_id: {type: string}
        description: {type: string, description: "A part of the study's, whatever its case and accents"}
        dry_run: {type: boolean}
        deliver: {type: boolean, description: "Without it, the results stay on the node"}
    Found:
      type: object
      required: [studies]
      properties:
        fetch: {type: integer, description: "Absent for a dry run, and if there is nothing to retrieve"}
        studies: {type: array, items: {$ref: "#/components/schemas/FoundStudy"}}
    FoundStudy:
      type: object
      required: [study_uid, patient_name, patient_id, on_node]
      properties:
        study_uid: {type: string}
        study_date: {type: string}
        patient_name: {type: string}
        patient_id: {type: string}
        accession: {type: string}
        description: {type: string}
        on_node: {type: boolean}
    Fetch:
      description: The five counts are of its studies. It has ended when none is waiting.
      type: object
      required: [id, destination, deliver, by, created, waiting, fetched, skipped, failed, cancelled]
      properties:
        id: {type: integer}
        destination: {type: string}
        deliver: {type: boolean}
        by: {type: string}
        created: {type: string, format: date-time}
        waiting: {type: integer}
        fetched: {type: integer}
        skipped: {type: integer}
        failed: {type: integer}
        cancelled: {type: integer}
        doing: {type: string, description: "What it is doing or waiting for"}
        failures: {type: array, description: "The first 20", items: {type: object, properties: {study_uid: {type: string}, reason: {type: string}}}}
    Rejection:
      type: object
      required: [calling_ae, called_ae, host, reason, count, last, allowable]
      properties:
        calling_ae: {type: string}
        called_ae: {type: string}
        host: {type: string}
        reason: {type: string}
        count: {type: integer}
        last: {type: string, format: date-time}
        allowable: {type: boolean}
        destination: {type: string, description: "One that has the caller's title, and may query only from another host"}
    Account:
      type: object
      properties:
        name: {type: string}
        full_name: {type: string}
        role: {type: string, enum: [administrator, reporter, viewer]}
        disabled: {type: boolean}
        provisional_password: {type: boolean}
        last_sign_in: {type: string, format: date-time}
        source: {type: string, enum: [ldap, oidc], description: "The directory that has its password, full name and role; absent for a local account"}
        left: {type: boolean, description: "The directory no longer gave it a role, when last asked"}
        password: {type: string, description: "Only in the reply that makes it"}
    AuditEntry:
      type: object
      required: [time, actor, action]
      properties:
        time: {type: string, format: date-time}
        actor: {type: string}
        address: {type: string}
        action: {type: string}
        scan: {type: string}
        job: {type: string}
        detail: {type: string}
    AuditPage:
      type: object
      required: [items, total]
      properties:
        items: {type: array, items: {$ref: "#/components/schemas/AuditEntry"}}
        total: {type: integer}
    Correction:
      type: object
      required: [version, edit]
      properties:
        version: {type: integer, description: "Of the draft that was read"}
        edit: {$ref: "#/components/schemas/Edit"}
    Edit:
      type: object
      required: [op]
      properties:
        op: {type: string, enum: [accept, reject, reopen, add, renumber, state, impression, deny, read, note, measure, canal, undo, redo]}
        finding: {type: string, description: "For accept, reject, reopen and measure, for renumber to move one finding, and for note to reword one. Reject also takes a remark."}
        label: {type: string, description: "For add and deny"}
        tooth: {type: integer, description: "An FDI number, for add, deny, renumber and state"}
        side: {type: string, enum: [left, right]}
        to: {type: integer, description: "For renumber"}
        state: {type: string, enum: [present, absent, not_assessed]}
        text: {type: string, description: "For impression and note"}
        details: {type: object, description: "For add, of an impacted third molar", additionalProperties: {type: string}}
        transposed: {type: boolean, description: "For renumber, to allow teeth out of their usual order"}
        region: {type: string, enum: [joints, airway, skull_base, spine, whole_volume], description: "For read"}
        normal: {type: boolean, description: "For read"}
        jaw: {type: string, enum: [maxilla, mandible], description: "For note"}
        image: {type: string, format: byte, description: "For note: its key image, a square JPEG file of up to 1024 pixels a side"}
        at_mm: {type: array, items: {type: number}, description: "The middle of that image, in patient coordinates"}
        measurement: {type: string, description: "For measure, such as bone_height_mm"}
        line:
          type: array
          description: "Two points in patient coordinates. For measure, a caliper's ends; for canal, a place on its line and where that belongs."
          items: {type: array, items: {type: number}}
    Remark:
      type: object
      required: [id, op, text, author]
      properties:
        id: {type: string}
        op: {type: string, enum: [deny, read, note]}
        text: {type: string}
        author: {type: string}
        jaw: {type: string}
        has_image: {type: boolean}
    Change:
      type: object
      required: [text, author]
      properties:
        text: {type: string}
        author: {type: string}
        withdrawn: {type: boolean}
        note: {type: string}
    Draft:
      type: object
      required: [job, version, original, record, report, findings, impression, edits]
      properties:
        job: {type: string}
        version: {type: integer}
        original: {$ref: "#/components/schemas/Record"}
        record: {$ref: "#/components/schemas/Record"}
        report: {$ref: "#/components/schemas/Report"}
        findings: {type: array, nullable: true, items: {$ref: "#/components/schemas/ReviewedFinding"}}
        impression: {$ref: "#/components/schemas/Words"}
        remarks: {type: array, items: {$ref: "#/components/schemas/Remark"}}
        changes: {type: array, description: Those that a signature would make, items: {$ref: "#/components/schemas/Change"}}
        edits: {type: integer}
        undo: {type: object, description: What each account would undo, additionalProperties: {type: string}}
        redo: {type: object, description: What each account would redo, additionalProperties: {type: string}}
        editor: {type: string}
        edited: {type: string, format: date-time}
        signed: {$ref: "#/components/schemas/Signature"}
        amends: {$ref: "#/components/schemas/Signature"}
    ReviewedFinding:
      type: object
      required: [id, label, text, verdict]
      properties:
        id: {type: string}
        label: {type: string}
        tooth: {type: integer}
        side: {type: string, enum: [left, right]}
        confidence: {type: number}
        source: {type: string}
        at_mm: {type: array, items: {type: number}}
        measurements: {type: object, additionalProperties: {type: number}}
        calipers:
          type: object
          description: The two ends of each length, in patient coordinates
          additionalProperties: {type: array, items: {type: array, items: {type: number}}}
        author: {type: string}
        repeats: {type: boolean, description: Another finding says the same under another label}
        withheld: {type: object, description: Why a measurement is not given, additionalProperties: {type: string}}
        details: {type: object, description: How an impacted third molar lies, additionalProperties: {type: string}}
        text: {type: string}
        verdict: {type: string, enum: [undecided, accepted, rejected, added, dropped]}
        renumbered: {type: boolean}
        note: {type: string}
    Report:
      type: object
      required: [sections]
      properties:
        signed: {type: boolean}
        amended: {type: boolean}
        sections: {type: array, items: {$ref: "#/components/schemas/Section"}}
    Section:
      type: object
      required: [title, sentences]
      properties:
        title: {type: string}
        sentences: {type: array, items: {$ref: "#/components/schemas/Sentence"}}
    Sentence:
      type: object
      required: [text]
      properties:
        text: {type: string}
        findings: {type: array, items: {type: string}}
        teeth: {type: array, items: {type: integer}}
        author: {type: string, description: "Of a person's own words"}
        cells: {type: array, description: Of a table's row, items: {type: string}}
    Words:
      type: object
      required: [text, author]
      properties:
        text: {type: string}
        author: {type: string}
    Signature:
      type: object
      required: [by, time]
      properties:
        by: {$ref: "#/components/schemas/Person"}
        time: {type: string, format: date-time}
    Person:
      type: object
      required: [account]
      properties:
        account: {type: string}
        name: {type: string}
    Rates:
      type: object
      required: [reports, by_label, by_scanner, by_model]
      properties:
        reports: {type: integer}
        by_label: {type: array, nullable: true, items: {$ref: "#/components/schemas/Rate"}}
        by_scanner: {type: array, nullable: true, items: {$ref: "#/components/schemas/Rate"}}
        by_model: {type: array, nullable: true, items: {$ref: "#/components/schemas/Rate"}}
    Rate:
      type: object
      required: [key, accepted, rejected, renumbered, added]
      properties:
        key: {type: string}
        accepted: {type: integer}
        rejected: {type: integer}
        renumbered: {type: integer}
        added: {type: integer}
    Completion:
      type: object
      required: [authority, fields, notes]
      properties:
        authority: {type: string, enum: [none, full, bounded, evidence]}
        fields: {type: array, items: {$ref: "#/components/schemas/Field"}}
        similarity: {type: number}
        notes: {type: array, nullable: true, items: {type: string}}
    Field:
      type: object
      required: [field, clauses]
      properties:
        field: {type: string}
        clauses: {type: array, nullable: true, items: {$ref: "#/components/schemas/Clause"}}
    Clause:
      type: object
      required: [text, origin]
      properties:
        text: {type: string}
        origin: {type: string, enum: [scan, prior, retrieved]}
        findings: {type: array, items: {type: string}}
    PatientRequest:
      type: object
      properties:
        patient_id: {type: string}
        issuer: {type: string}
        name: {type: string}
        birth_date: {type: string}
        dry_run: {type: boolean, description: "For erase"}
    Receipt:
      type: object
      required: [erased, time, by, scans, bank_cases, backups, notes]
      properties:
        id: {type: string, description: "Of an erasure"}
        erased: {type: boolean}
        time: {type: string, format: date-time}
        by: {type: string}
        patients: {type: array, items: {$ref: "#/components/schemas/Patient"}}
        scans: {type: array, items: {$ref: "#/components/schemas/ReceiptScan"}}
        former_scans: {type: array, items: {type: string}, description: "Deleted or expired, but the audit log still finds them by this patient"}
        bank_cases: {type: integer}
        backups: {type: integer, description: "Made since the first of the scans arrived"}
        notes: {type: array, items: {type: string}}
    ReceiptScan:
      type: object
      required: [id, study_uid, series_uid, sender, arrived, state, jobs, copies, exports]
      properties:
        id: {type: string}
        study_uid: {type: string}
        series_uid: {type: string}
        sender: {type: string}
        arrived: {type: string, format: date-time}
        state: {$ref: "#/components/schemas/State"}
        jobs: {type: array, items: {type: string}}
        copies: {type: array, items: {$ref: "#/components/schemas/Copy"}}
        exports: {type: array, items: {$ref: "#/components/schemas/AuditEntry"}}
