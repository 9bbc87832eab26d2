const [id, stage] = process.argv.slice(2);
const response = await fetch(`${process.env.CRM_URL ?? 'http://127.0.0.1:4710'}/deals`);
const deal = (await response.json()).find((each) => each.id === Number(id));
if (deal?.stage !== stage) {
  console.error(`Error: deal ${id} is ${deal?.stage ?? 'gone'}, not ${stage}.`);
  process.exitCode = 1;
}
