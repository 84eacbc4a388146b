"""pynetdicom as a scanner that stores files and asks for their commitment: peer.py NODE_PORT OWN_PORT FILE..."""

import queue
import sys

from pydicom import Dataset, dcmread
from pynetdicom import AE, AllStoragePresentationContexts, evt
from pynetdicom.sop_class import StorageCommitmentPushModel, StorageCommitmentPushModelInstance, Verification

node_port, own_port = map(int, sys.argv[1:3])
images = [dcmread(path) for path in sys.argv[3:]]
reports, released = [], queue.Queue()


def on_report(event):
    reports.append((event.event_type, event.event_information))
    return 0, None


ae = AE("SCANNER")
ae.add_supported_context(StorageCommitmentPushModel, scu_role=False, scp_role=True)
handlers = [(evt.EVT_N_EVENT_REPORT, on_report), (evt.EVT_RELEASED, released.put)]
ae.start_server(("127.0.0.1", own_port), block=False, evt_handlers=handlers)

classes = [Verification, StorageCommitmentPushModel, images[0].SOPClassUID]
classes += [context.abstract_syntax for context in AllStoragePresentationContexts]
for sop_class in classes[:128]:
    ae.add_requested_context(sop_class)
association = ae.associate("127.0.0.1", node_port, ae_title="NODE", max_pdu=0)
print("contexts", len(association.accepted_contexts) + len(association.rejected_contexts))
print("echo", association.send_c_echo().Status)

request = Dataset()
request.TransactionUID = "9.9"
request.ReferencedSOPSequence = []
for image in images:
    print("store", association.send_c_store(image).Status)
    item = Dataset()
    item.ReferencedSOPClassUID, item.ReferencedSOPInstanceUID = image.SOPClassUID, image.SOPInstanceUID
    request.ReferencedSOPSequence.append(item)
status, _ = association.send_n_action(request, 1, StorageCommitmentPushModel, StorageCommitmentPushModelInstance)
print("action", status.Status)
association.release()

released.get(timeout=60)
event_type, report = reports[0]
print("event", event_type, report.TransactionUID)
print("committed", *(item.ReferencedSOPInstanceUID for item in report.ReferencedSOPSequence))
print("failed", *(f"{item.ReferencedSOPInstanceUID} {item.FailureReason:04X}" for item in report.FailedSOPSequence))
ae.shutdown()
