# Settings of a dentinel node. After an edit, run "dentinel config check". Changes to modalities and
# destinations apply with "systemctl reload dentinel" (SIGHUP), and all others with a restart.
#
# A line that starts with "#" and no space is a setting that is switched off. It shows the default, or
# an example where the note above it says so. Relative paths start at this file's folder.
# Each key also reads from a variable, which wins: dicom.ae_title from DENTINEL_DICOM_AE_TITLE, and the
# first destination's address from DENTINEL_DESTINATIONS_0_ADDRESS.

# Scans, results and the record of what is owed. It holds patient data; keep it on a local disk.
data_dir: ./data

dicom:
  # The title that peers must call.
  ae_title: DENTINEL
  # Use "0.0.0.0:11112" to be reached from other machines.
  listen: "127.0.0.1:11112"
  # A series is complete when its sender has moved on, and nothing more of it has come for this long.
  quiet: 5s
  # How long to wait instead if the sender broke off or just fell silent, or if slices are lacking.
  #incomplete_after: 2m
  # An association on which nothing arrives for this long is aborted.
  #idle_timeout: 1m
  # Further callers are told to try again later. One title may hold three quarters of them.
  #max_associations: 32
  #max_instance_size: 4GiB

  # Example: speak only TLS on this port. With client_ca, callers need a certificate that it signed.
  #tls:
  #  certificate: node.pem
  #  key: node.key
  #  client_ca: ca.pem

  # Storage Commitment lets a scanner delete its only copy. The node promises an instance only once a
  # destination has taken it, so some destination must have "source" in its send.
  #storage_commitment:
  #  enabled: false
  #  # What no destination has taken by then is reported as failed.
  #  timeout: 24h

# Who may store.
modalities:
  - ae_title: CBCT1
    # An address, a name or a CIDR range. Without it, any host may use the title.
    host: 127.0.0.1

  # Example with every key.
  #- ae_title: CBCT2
  #  host: 10.0.0.0/24
  #  # Where it takes Storage Commitment reports, and how (see tls under destinations).
  #  address: "10.0.0.7:104"
  #  tls: {ca: ca.pem}
  #  # Analyse its scans and show them in the console, but deliver no result: a trial before going live.
  #  shadow: true
  #  # Only for a scanner whose slices have no positions: the way in which they follow each other. One of
  #  # feet_to_head, head_to_feet, front_to_back, back_to_front, right_to_left, left_to_right.
  #  # The wrong one mirrors the scan, so prove it on a scan with a known side. Each report mentions it.
  #  slice_direction: feet_to_head
  #  # Only for a scanner whose scans are refused because their anatomy contradicts their orientation: where the x, y
  #  # and z of its headers really point. The refusal gives the value. Prove it likewise. Each report mentions it.
  #  axes: LPI
  #  # For names in files that state no character set: a DICOM term, or a name such as shift_jis. With
  #  # "always" before it, it also counts for files that state a wrong one.
  #  character_set: ISO 2022 IR 149

# Example: folders into which scanner software exports DICOM files, loose, in subfolders or zipped.
#folders:
#  - name: export
#    path: /srv/cbct-export
#    # A subfolder is imported when nothing in it has changed for this long.
#    quiet: 10s
#    # Whether to delete each file once it is safe in the data folder.
#    delete_imported: false
#    # As for a modality.
#    shadow: false
#    slice_direction: feet_to_head
#    axes: LPI
#    character_set: ISO_IR 100

# Who gets results, and may query for them.
destinations:
  # What is owed is kept under the name, so change the address rather than the name.
  - name: pacs
    ae_title: ORTHANC
    address: "127.0.0.1:4242"
    # sr: findings. text_sr: the report. seg: segmentation. pdf. image: panoramic view.
    # sections: those of the planning pages, to measure on.
    # Add source to forward all that the scanner sends. With [] the peer gets only what it asks for.
    #send: [sr, text_sr, seg, pdf, image]
    # auto sends each draft at once. after_review sends nothing until a reporter has signed in the console.
    #release: auto
    # With true, it gets a rejection note for each revision that a later one replaces, and its queries find only the
    # current revision.
    #reject_replaced: false

  # Example: DICOM over TLS, for some scanners only.
  #- name: surgery
  #  ae_title: SURGERY
  #  address: "pacs.example.org:2762"
  #  # Where its queries come from. The default is the host of its address.
  #  host: 10.0.1.0/24
  #  # Modalities by AE title and folders by name. The default is all.
  #  modalities: [CBCT2, export]
  #  send: [pdf, image, source]
  #  # Write "tls: {}" to trust the system's authorities and show no certificate.
  #  tls:
  #    ca: ca.pem
  #    certificate: node.pem
  #    key: node.key
  #    # The name in the peer's certificate, if it is not the host of its address.
  #    server_name: pacs.example.org
  #    # In place of ca, "fingerprint:" with a certificate's SHA-256 digest trusts that certificate alone.

  # Examples: DICOMweb (STOW-RS). They take send, modalities and tls too.
  #- name: archive
  #  url: https://archive.example.org/dicom-web
  #  username: dentinel
  #  password: change-me
  #- name: cloud
  #  url: https://cloud.example.org/dicom-web
  #  token: change-me

  # Example: a RIS, which gets each report as an HL7 message. It takes release, modalities and tls too.
  #- name: ris
  #  hl7: "10.0.0.9:2575"
  #  # The default is the text alone.
  #  send: [text_sr, pdf]
  #  # What it wants to be called, in MSH-5 and MSH-6. By default both are empty.
  #  application: RIS
  #  facility: HARBOUR
  #  # The default is utf-8.
  #  character_set: iso-8859-1

#hl7:
#  # Example: what the node calls its site, in MSH-4. Its application is its AE title.
#  facility: HARBOUR
#  # Example: the assigning authority of the patient IDs that scans have without an issuer.
#  issuer: HARBOUR
#  # Example: take patient updates and merges (ADT A08 and A40) on this port, from these hosts alone. Each is an
#  # address, a name or a CIDR range. By default the node does not listen.
#  listen: "0.0.0.0:2575"
#  hosts: [10.0.0.9]
#  # Example: as for dicom.
#  tls: {certificate: node.pem, key: node.key, client_ca: ca.pem}
#  # For an incoming message that names none: utf-8 or iso-8859-1.
#  character_set: utf-8

# After a failure, the pause before the next try starts at retry_after and doubles up to retry_max.
#delivery:
#  retry_after: 2s
#  retry_max: 5m
#  # How long a peer that the node calls may stay silent. Raise it for a PACS that is slow to answer.
#  timeout: 2m

#analysis:
#  # How many scans are analysed at a time. Each uses all cores. With 0, "dentinel worker" does them all (see nats).
#  workers: 1
#  # An analysis that takes more time or memory is ended, and reported as "Not analysed".
#  timeout: 10m
#  memory: 6GiB
#  # Example: the ONNX Runtime library. By default the one installed with the program, or else the system's.
#  onnxruntime: /usr/local/lib/libonnxruntime.so.1
#  # cpu, or cuda with a GPU build of ONNX Runtime.
#  provider: cpu
#  # Example: the folder of a model to use in place of the built-in one.
#  bundle: /var/lib/dentinel-models/site
#  # Example: labels to report although the model leaves them off, because they have not proved reliable.
#  assert: [caries]

#results:
#  # Show Universal tooth numbers beside the FDI ones, in the PDF and the picture.
#  universal_numbers: false
#  # Write the segmentation as FRACTIONAL if the scan's rows times columns is no multiple of 8. OHIF 3.13 needs that,
#  # and OHIF 3.12 cannot read it.
#  fractional_seg: false
#  # Example: the organisation that heads each PDF, and that signed reports name.
#  institution: Harbour Dental Hospital
#  # Example: its logo, a PNG or JPEG file of up to 256 KiB.
#  logo: logo.png

# Example: a language model on your own network that rephrases each draft. It gets the draft's text and nothing
# else, and a section that no longer says exactly the same is not used. Off by default.
#rewriter:
#  # The root of an OpenAI-compatible API: llama.cpp, Ollama or vLLM.
#  url: http://127.0.0.1:8081/v1
#  model: qwen2.5-7b-instruct
#  key: change-me
#  # After this long, the draft goes out as it is.
#  timeout: 1m

# Example: a folder from "dentinel bank build". The console then offers a completed record for each study.
#bank:
#  dir: /var/lib/dentinel/bank
#  # What other patients' records may add: evidence (only what this scan supports), bounded, full or none.
#  authority: evidence

#storage:
#  # With less free space than this, the node refuses new instances and is not ready.
#  reserve: 1GiB
#  # Examples: remove scans and results after the node has run for this long, but none that a
#  # destination is still owed. By default both are kept for ever.
#  keep_scans: 30d
#  keep_results: 365d

http:
  # The console and its API, behind a login; /healthz, /readyz and /metrics.
  listen: "127.0.0.1:8080"
  # Example: speak only HTTPS. Set this before you open the port to other machines.
  #tls:
  #  certificate: node.pem
  #  key: node.key
  # Example: the names that browsers use for this machine. Localhost and IP addresses always work.
  #hosts: [dentinel.example.org]
  # A login ends when it has not been used for session_idle, and at the latest after session_max.
  #session_idle: 30m
  #session_max: 12h

# Staff sign in with the site's own accounts, through ldap, oidc or both. Local accounts go on working.
#sign_in:
#  # How often the directory is asked about everybody who has a session or a token. Who has left loses both.
#  recheck: 5m
#  # While it does not answer, their sessions and tokens work for this long after its last answer.
#  grace: 1h
#  # Example: an LDAP server or Active Directory. An ldap:// address uses StartTLS, unless it is this machine's
#  # and there is no tls.
#  ldap:
#    url: ldaps://dc.example.org
#    tls: {ca: ca.pem}
#    # An account that may read people and groups. Without it, the node searches anonymously.
#    username: "cn=dentinel,ou=services,dc=example,dc=org"
#    password: change-me
#    # Where people are, and what else must hold of them. By default any entry there counts.
#    base: "ou=people,dc=example,dc=org"
#    filter: (objectClass=person)
#    # What people type as their name. The default is uid, and Active Directory has sAMAccountName.
#    name_attribute: sAMAccountName
#    # The name under which a reporter signs. The default is displayName, and cn stands in for an empty one.
#    full_name_attribute: displayName
#    # The first group that has somebody gives their role. Who is in none cannot sign in.
#    groups:
#      - {name: "cn=radiologists,ou=groups,dc=example,dc=org", role: reporter}
#      - {name: "cn=pacs-admins,ou=groups,dc=example,dc=org", role: administrator}
#  # Example: an OpenID Connect provider. The last four keys before groups show their defaults.
#  oidc:
#    issuer: https://login.example.org/realms/staff
#    tls: {ca: ca.pem}
#    client_id: dentinel
#    client_secret: change-me
#    # The console's address as browsers reach it, with this path. Register it with the provider.
#    redirect_url: https://dentinel.example.org/login/oidc/callback
#    # Besides openid. They must bring the claims below, the claim "name" and a refresh token.
#    scopes: [profile, offline_access]
#    # The standard wants consent for offline_access. Add login on shared computers, or write [] for none.
#    prompt: [consent]
#    name_claim: preferred_username
#    groups_claim: groups
#    # As for ldap, but named exactly as in the claim.
#    groups:
#      - {name: radiologists, role: reporter}

# Example: each study's page links to the site's own viewer. The placeholders are {study_uid}, {series_uid},
# {accession}, {patient_id} and {issuer}.
#viewer:
#  url: "https://pacs.example.org/ohif/viewer?StudyInstanceUIDs={study_uid}"
#  # The button reads "Open in" and this name, by default "the viewer".
#  name: OHIF

#audit:
#  # Example: remove the audit log's lines after the node has run for this long. By default they are kept for ever.
#  keep: 3650d
#  # Example: an audit record repository (IHE ATNA), which gets each event by syslog, always over TLS.
#  repository: "audit.example.org:6514"
#  tls: {ca: ca.pem, certificate: node.pem, key: node.key}

# Example: an external NATS server with JetStream. By default the node embeds one, on no port.
#nats:
#  url: "nats://nats1.example.org:4222,nats://nats2.example.org:4222"
#  # Log in with username and password, or else with "token: TEXT" or "credentials: FILE".
#  username: dentinel
#  password: change-me
#  tls: {ca: ca.pem}
#  # On how many servers the queue is kept. Use 3 with a cluster.
#  replicas: 1
#  # How long a silent worker or a stalled transfer is waited for, before the job goes to another.
#  lease: 30s

#log:
#  # debug, info, warn or error.
#  level: info
#  # text or json.
#  format: text

# After SIGTERM, how long associations, analyses and deliveries may go on. The rest resumes at the next start.
#drain: 30s
