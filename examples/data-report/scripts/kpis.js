export const KPIS = { churn: '3.4%', nps: '41' };
