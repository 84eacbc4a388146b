# The node's settings in the compose files. The image sets the data folder and the ports.
# After a change to the peers: docker compose kill --signal HUP node
dicom:
  ae_title: DENTINEL
modalities:
  # Docker may hide a caller's address, so this names no host. Keep strangers from the port with a firewall.
  - ae_title: CBCT1
destinations:
  - name: pacs
    ae_title: ORTHANC
    address: "orthanc:4242"
    send: [sr, text_sr, seg, pdf, image, source]
