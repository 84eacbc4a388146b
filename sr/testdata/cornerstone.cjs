// Prints as JSON what Cornerstone, the library under OHIF, loads from result objects.
// Usage: node cornerstone.cjs SCAN.json SR SEG...
const fs = require("fs");

// Cornerstone's modules are made for a bundler, and Node.js cannot import them as they are.
function bundled() {
  const { text } = require("esbuild").buildSync({
    stdin: {
      contents: `export { adaptersSEG, adaptersSR } from "@cornerstonejs/adapters";
        export { metaData } from "@cornerstonejs/core"; export { data } from "dcmjs";`,
      resolveDir: process.env.NODE_PATH,
    },
    bundle: true, platform: "node", format: "cjs", mainFields: ["module", "main"], write: false, logLevel: "error",
  }).outputFiles[0];
  const module = {};
  new Function("module", "require", text)(module, require);
  return module.exports;
}

const print = console.log;
console.log = console.info = console.warn = () => {};
const { adaptersSEG, adaptersSR, metaData, data } = bundled();
const [scanFile, srFile, ...segFiles] = process.argv.slice(2);
const contents = (path) => new Uint8Array(fs.readFileSync(path)).buffer;

// The scan is axial, and an image's ID is its UID.
const { Rows, Columns, Spacing, Images } = JSON.parse(fs.readFileSync(scanFile));
const imageIds = Images.map((image) => image.UID);
metaData.addProvider((type, id) => {
  const image = Images[imageIds.indexOf(id)];
  return image && {
    instance: { Rows, Columns, SOPInstanceUID: id },
    generalImageModule: { sopInstanceUID: id },
    generalSeriesModule: { seriesInstanceUID: "2.25.1" },
    imagePixelModule: { rows: Rows, columns: Columns },
    imagePlaneModule: {
      rows: Rows, columns: Columns, rowCosines: [1, 0, 0], columnCosines: [0, 1, 0], imagePositionPatient: image.At,
      rowPixelSpacing: Spacing, columnPixelSpacing: Spacing,
    },
  }[type];
});

function findings() {
  const dataset = data.DicomMetaDictionary.naturalizeDataset(data.DicomMessage.readFile(contents(srFile)).dict);
  const tools = adaptersSR.Cornerstone3D.MeasurementReport.generateToolState(dataset, {}, metaData);
  return Object.values(tools).flat().map(({ annotation }) => ({
    Label: annotation.data.label, At: annotation.data.handles.points[0],
  }));
}

// overlay names the segment that lies over each voxel, by an index into the names.
async function overlay(path) {
  const { labelMapImages, segMetadata } = await adaptersSEG.Cornerstone3D.Segmentation.createFromDICOMSegBuffer(
    imageIds, contents(path), { metadataProvider: metaData });
  return {
    Names: Array.from(segMetadata.data, (segment) => segment?.SegmentLabel ?? ""),
    Voxels: Buffer.concat(labelMapImages[0].map((image) => image.getPixelData())).toString("base64"),
  };
}

Promise.all(segFiles.map(overlay)).then((Overlays) => print(JSON.stringify({ Findings: findings(), Overlays })));
