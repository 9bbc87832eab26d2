// Sends a statement to a service: node scripts/query.js staging "select 1"
// It needs the service's address in a variable such as STAGING_URL, and has no default.
const [service, statement] = process.argv.slice(2);
const url = process.env[`${service.toUpperCase()}_URL`];
if (!url) throw new Error(`There is no address for ${service}.`);
console.log(await (await fetch(url, { method: 'POST', body: statement })).text());
